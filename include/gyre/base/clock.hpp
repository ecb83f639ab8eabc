#pragma once

#include <chrono>

namespace gyre {

/// The clock of timers: `std::chrono::steady_clock`, except on a loop with `virtual_time`.
struct loop_clock {
  /// What `std::chrono` asks of a clock.
  using duration = std::chrono::nanoseconds;
  using rep = duration::rep;
  using period = duration::period;
  using time_point = std::chrono::time_point<loop_clock>;
  static constexpr bool is_steady = true;

  /// The time on the caller's loop. A thread without one gets that of the steady clock.
  static time_point now() noexcept;
};

namespace detail {

using std::chrono::nanoseconds;
using instant = loop_clock::time_point;

inline constexpr instant never = instant::max();

[[noreturn]] void throw_not_a_duration();

/// `from + delay`, saturating at `never`. A negative delay counts as none.
constexpr instant after(instant from, nanoseconds delay) noexcept {
  if (delay <= nanoseconds::zero()) return from;
  return from > never - delay ? never : from + delay;
}

}  // namespace detail

/// A parameter that takes any `std::chrono` duration. It is rounded up to nanoseconds, and saturates, so that
/// `duration::max()` of any unit means never.
class any_duration {
 public:
  /// Throws: `std::invalid_argument` for a floating-point duration that is NaN.
  template <class Rep, class Period>
  constexpr any_duration(std::chrono::duration<Rep, Period> given) {
    constexpr double limit = 9.2e18;  // Just inside 64 bits.
    const double estimate = std::chrono::duration<double, std::nano>(given).count();
    if (estimate >= limit) {
      value_ = std::chrono::nanoseconds::max();
    } else if (estimate > -limit) {
      value_ = std::chrono::ceil<std::chrono::nanoseconds>(given);
    } else if (estimate <= -limit) {
      value_ = -std::chrono::nanoseconds::max();
    } else {
      detail::throw_not_a_duration();
    }
  }

  /// The duration, in nanoseconds.
  [[nodiscard]] constexpr std::chrono::nanoseconds value() const noexcept { return value_; }

 private:
  std::chrono::nanoseconds value_{};
};

/// A parameter that takes a time point of any clock. Clocks other than the steady ones are compared with
/// `loop_clock` once, here, so a later step of the wall clock does not move the deadline.
class any_deadline {
 public:
  template <class Clock, class Duration>
  any_deadline(std::chrono::time_point<Clock, Duration> given) {
    const auto since_epoch = any_duration(given.time_since_epoch()).value();
    if (std::is_same_v<Clock, loop_clock> || since_epoch == std::chrono::nanoseconds::max()) {
      value_ = detail::instant(since_epoch);
    } else if constexpr (std::is_same_v<Clock, std::chrono::steady_clock>) {
      value_ = from_steady(since_epoch);
    } else {
      value_ = from_other(since_epoch, any_duration(Clock::now().time_since_epoch()).value());
    }
  }

  /// The deadline, on `loop_clock`.
  [[nodiscard]] loop_clock::time_point value() const noexcept { return value_; }

 private:
  static detail::instant from_steady(std::chrono::nanoseconds then) noexcept;
  static detail::instant from_other(std::chrono::nanoseconds then, std::chrono::nanoseconds now) noexcept;

  detail::instant value_;
};

}  // namespace gyre
