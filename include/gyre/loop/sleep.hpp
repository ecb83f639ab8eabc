#pragma once

#include <gyre/core/basic_wait.hpp>
#include <gyre/core/clock.hpp>
#include <gyre/loop/timer.hpp>

#include <string>

namespace gyre {
namespace detail {

/// A deadline, or a delay that becomes one when its wait starts.
class time_limit {
 public:
  explicit time_limit(any_duration delay) noexcept : amount_(delay.value()), relative_(true) {}
  explicit time_limit(any_deadline when) noexcept : amount_(when.value().time_since_epoch()), relative_(false) {}

  [[nodiscard]] instant deadline_from(instant now) const noexcept {
    return relative_ ? after(now, amount_) : instant(amount_);
  }
  [[nodiscard]] instant deadline() const noexcept { return deadline_from(relative_ ? loop_clock::now() : instant()); }

 private:
  nanoseconds amount_;
  bool relative_;
};

class [[nodiscard]] sleep_wait final : public basic_wait, timer {
 public:
  explicit sleep_wait(time_limit limit) noexcept : timer(&wake), limit_(limit) {}

  bool start(waiter who) noexcept;
  void take() const noexcept {}
  void cancel() noexcept override;
  [[nodiscard]] std::string describe() const override;

 private:
  static void wake(timer& self) noexcept;

  time_limit limit_;
};

}  // namespace detail

/// Waits for at least `delay`, counted from the `co_await`. `duration::max()` waits until cancelled.
///
/// Cancellation: ends the wait at once.
inline detail::sleep_wait sleep_for(any_duration delay) noexcept {
  return detail::sleep_wait(detail::time_limit(delay));
}

/// Waits until `deadline`, and is ready at once if that has passed. Timers fire in the order of their deadlines, and
/// ties in the order they were armed.
///
/// Cancellation: ends the wait at once.
inline detail::sleep_wait sleep_until(any_deadline deadline) noexcept {
  return detail::sleep_wait(detail::time_limit(deadline));
}

}  // namespace gyre
