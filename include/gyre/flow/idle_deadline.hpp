#pragma once

#include <gyre/base/clock.hpp>

#include <atomic>

namespace gyre {

/// A deadline that activity pushes back, for `with_deadline`. It passes when `limit` has gone by without a `touch`.
class idle_deadline {
 public:
  explicit idle_deadline(any_duration limit) noexcept : limit_(limit.value()) {}

  /// Notes activity. It only reads the clock, leaves the timer alone, and may be called from any loop.
  void touch() noexcept { touched_.store(loop_clock::now(), std::memory_order_relaxed); }

  /// When it passes, unless there is more activity.
  [[nodiscard]] loop_clock::time_point deadline() const noexcept {
    return detail::after(touched_.load(std::memory_order_relaxed), limit_);
  }

 private:
  std::chrono::nanoseconds limit_;
  std::atomic<loop_clock::time_point> touched_{loop_clock::time_point()};
};

}  // namespace gyre
