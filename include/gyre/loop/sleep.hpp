#pragma once

#include <gyre/base/clock.hpp>
#include <gyre/detail/loop/sleep_wait.hpp>

namespace gyre {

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
