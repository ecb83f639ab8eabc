// Waits that any thread may end, in order of arrival.
//
// A waiter is ended by whoever unlinks it, under the lock, so a wake-up and a cancellation cannot both win. A parked
// waiter keeps the shared state alive, so its owner may be destroyed as soon as it has woken everyone.
#pragma once

#include <gyre/detail/base/list.hpp>
#include <gyre/detail/executor/biased_lock.hpp>
#include <gyre/detail/task/basic_wait.hpp>

#include <memory>
#include <string>

namespace gyre::detail {

/// The base of the state of a channel, semaphore or event.
struct guarded_state : std::enable_shared_from_this<guarded_state> {
  biased_lock lock;
};

class queued_wait : public basic_wait, public list_node {
 public:
  void cancel() noexcept final;

 protected:
  queued_wait() = default;
  queued_wait(queued_wait&&) = default;
  ~queued_wait() = default;

  /// For a wait that has been moved, and so may be on its way to outlive the object that made it.
  void keep_alive(guarded_state& state) noexcept {
    if (!state_) state_ = state.shared_from_this();
  }

  /// Joins `queue`. The caller holds the lock of `state`.
  template <class Self>
  void join(list<Self>& queue, guarded_state& state, waiter who) noexcept {
    park(who);
    keep_alive(state);
    queue.push_back(static_cast<Self&>(*this));
  }

  /// Called, without the lock, after cancellation has taken this waiter out of its queue.
  virtual void on_withdrawn() noexcept {}

 private:
  friend class wake_list;

  std::shared_ptr<guarded_state> state_;
  queued_wait* next_to_wake_ = nullptr;
};

/// Collects waiters that were unlinked under a lock, and wakes them when it is destroyed: declare it before the guard.
class wake_list {
 public:
  wake_list() = default;
  wake_list(wake_list&&) = delete;
  ~wake_list() {
    if (first_ != nullptr) wake_all();
  }

  void add(queued_wait& unlinked) noexcept {
    unlinked.next_to_wake_ = nullptr;
    (first_ == nullptr ? first_ : last_->next_to_wake_) = &unlinked;
    last_ = &unlinked;
  }

 private:
  void wake_all() noexcept;

  queued_wait* first_ = nullptr;
  queued_wait* last_ = nullptr;
};

class gate_wait;

/// Holds waiters while it is closed.
class gate : public guarded_state {
 public:
  void open() noexcept;
  void close() noexcept;
  [[nodiscard]] bool is_open() noexcept;

 private:
  friend class gate_wait;

  bool open_ = false;
  list<gate_wait> waiters_;
};

class [[nodiscard]] gate_wait : public queued_wait {
 public:
  gate_wait(gate* awaited, const char* description) noexcept : gate_(awaited), description_(description) {}

  gate_wait(gate_wait&& other) noexcept
      : queued_wait(static_cast<queued_wait&&>(other)), gate_(other.gate_), description_(other.description_) {
    if (gate_ != nullptr) keep_alive(*gate_);
  }
  ~gate_wait() = default;

  bool start(waiter who) noexcept;
  void take() const noexcept {}
  [[nodiscard]] std::string describe() const final { return description_; }

 protected:
  void set_gate(gate& awaited) noexcept { gate_ = &awaited; }

 private:
  gate* gate_;
  const char* description_;
};

}  // namespace gyre::detail
