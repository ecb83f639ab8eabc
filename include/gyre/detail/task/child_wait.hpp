// Runs a task as a child strand, which makes it a wait that combinators can start and cancel.
//
// The strand is part of the wait. A child that ends inside `start` costs no allocation, no count and no listing.
#pragma once

#include <gyre/detail/base/reference_count.hpp>
#include <gyre/detail/task/basic_wait.hpp>
#include <gyre/task/task.hpp>

#include <string>
#include <utility>

namespace gyre::detail {

class child_strand final : public strand {
 public:
  /// Makes the strand at `place`, and runs `first` on it. True if that has ended. Otherwise `who` is queued once it has
  /// and no cancellation message is left that refers to the strand.
  static bool begin(void* place, frame& first, waiter who, bool already_cancelled) noexcept;

  /// For the parent's loop.
  [[nodiscard]] bool has_ended() const noexcept { return has_ended_; }

 private:
  child_strand(executor& here, waiter who) noexcept
      : strand(here, who.line().top()->site, nullptr), then_(&who.then()) {}

  void end(executor& here) noexcept override;
  void hold() noexcept override { holders_.add(); }
  void let_go() noexcept override;

  work* then_;
  reference_count holders_;
  bool has_ended_ = false;
};

class basic_child_wait : public wait {
 public:
  static constexpr bool runs_tasks = true;

  void cancel() noexcept final {
    asked_to_cancel_ = true;
    if (is_suspended_ && !strand_.has_ended()) strand_.cancel();
  }
  [[nodiscard]] std::string describe() const final;

 protected:
  basic_child_wait() noexcept {}  // NOLINT(modernize-use-equals-default): `begin` makes the strand
  basic_child_wait(basic_child_wait&& /*not started*/) noexcept {}
  ~basic_child_wait() {}  // NOLINT(modernize-use-equals-default): a strand that has ended holds nothing

  bool begin(frame& first, waiter who, bool already_cancelled) noexcept {
    asked_to_cancel_ = already_cancelled;
    is_suspended_ = !child_strand::begin(&strand_, first, who, already_cancelled);
    return !is_suspended_;
  }

  /// For a child that has ended as cancelled: whether its waiter is too, rather than cut off from it by a shutdown.
  [[nodiscard]] bool shares_the_cancellation() const noexcept;

  bool cancelled_ = false;

 private:
  bool asked_to_cancel_ = false;
  bool is_suspended_ = false;
  union {
    child_strand strand_;
  };
};

template <class T>
class [[nodiscard]] child_wait final : public basic_child_wait {
 public:
  explicit child_wait(task<T> body) : body_(body.take_frame()) {}

  bool start(waiter who) { return begin(unused_body(), who, false); }

  /// A child that lost to a sibling still starts, and ends at its first wait. One whose parent is cancelled does not,
  /// unless it is a `finally`.
  bool skip(waiter who) {
    cancelled_ = who.cancel_requested() && !(body_ && body_->has_clean_up);
    return cancelled_ || begin(unused_body(), who, true);
  }

  [[nodiscard]] bool cancelled() noexcept {
    if (body_ && body_->was_cancelled && shares_the_cancellation()) [[unlikely]] {
      cancelled_ = true;
      body_ = {};
    }
    return cancelled_;
  }

  [[gnu::always_inline]] T take() {
    const task_frame<T> ended = std::move(body_);
    if (ended->was_cancelled) throw future_cancelled();
    return ended->take();
  }

 private:
  frame& unused_body() {
    if (!body_) throw_misuse("a task can be awaited only once, and so can a combinator that holds one");
    return *body_;
  }

  task_frame<T> body_;
};

}  // namespace gyre::detail
