// The live children of a scope or a task group. Any thread may add one, and each removes itself where it ends.
//
// Whoever waits for the set to empty may then destroy it, so a child touches nothing of it after leaving.
#pragma once

#include <gyre/detail/base/list.hpp>
#include <gyre/detail/base/spin_lock.hpp>
#include <gyre/detail/future/spawned_strand.hpp>
#include <gyre/detail/task/basic_wait.hpp>
#include <gyre/flow/on_failure.hpp>

#include <atomic>
#include <cstddef>
#include <exception>
#include <memory>
#include <source_location>
#include <string>

namespace gyre::detail {

class children_wait;

class child_set {
 public:
  explicit child_set(on_failure policy) noexcept : policy_(policy) {}
  child_set(child_set&&) = delete;
  ~child_set();

  /// Takes over a strand that has not been queued, and queues it on its loop. Its own loop never refuses it unless
  /// `how` counts it. Throws: what `executor::submit` does; the strand is then destroyed.
  void launch(spawned_strand& child, submit_options how);

  /// Takes over a strand, leaving one reference and the beginning of it to the caller.
  void adopt(spawned_strand& child);

  /// Cancels the children, and every one that is added until a wait has seen the set empty.
  /// If the request comes `from` a wait that has already seen that, it is too late, and does nothing.
  void cancel(const children_wait* from = nullptr) noexcept;

  [[nodiscard]] std::size_t size() noexcept;

 private:
  friend class children_wait;
  class member;

  member& add(spawned_strand& child);
  void note_cancellation(const spawned_strand& child) noexcept;
  void note_failure(spawned_strand& child) noexcept;
  spawned_strand* next_to_cancel() noexcept;
  void remove(member* leaving) noexcept;

  const on_failure policy_;
  spin_lock lock_;
  bool cancelling_ = false;
  bool work_was_cut_ = false;        ///< A child ended as cancelled.
  bool cut_from_elsewhere_ = false;  ///< And not at this set's request, but by the shutdown of a loop.
  std::size_t size_ = 0;
  list<member> members_;  ///< Those that have been cancelled are in no list.
  list<children_wait> waiters_;
  std::exception_ptr failure_;
  std::source_location failure_site_;
};

/// Waits until a set is empty. Cancelling the wait cancels the children, and it goes on waiting.
class [[nodiscard]] children_wait : public basic_wait, public list_node {
 public:
  explicit children_wait(child_set* children) noexcept : children_(children) {}
  children_wait(children_wait&& other) noexcept : children_wait(other.children_) {}
  ~children_wait() = default;

  bool start(waiter who) noexcept;
  bool skip(waiter who) noexcept;
  void cancel() noexcept override;
  [[nodiscard]] bool cancelled() const noexcept;
  void take();
  [[nodiscard]] std::string describe() const override;

 protected:
  [[nodiscard]] const child_set* awaited_set() const noexcept { return children_; }
  void set_children(child_set& children) noexcept { children_ = &children; }

  /// A wait that is cancelled on entry ends as cancelled, whatever the children do.
  void mark_skipped() noexcept {
    mark_cancelled();
    work_was_cut_ = true;
  }

 private:
  friend class child_set;

  void see_empty() noexcept;

  child_set* children_;
  std::atomic<bool> waiting_{false};  ///< Changed under the set's lock. Once it has fallen, the set may be gone.
  bool work_was_cut_ = false;
  bool cut_from_elsewhere_ = false;
  std::exception_ptr failure_;
};

}  // namespace gyre::detail
