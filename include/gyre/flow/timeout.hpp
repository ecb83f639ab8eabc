#pragma once

#include <gyre/base/clock.hpp>
#include <gyre/detail/flow/timeout_wait.hpp>
#include <gyre/detail/future/as_wait.hpp>
#include <gyre/flow/idle_deadline.hpp>
#include <gyre/loop/sleep.hpp>

#include <utility>

namespace gyre {

/// Cancels `awaitable` if it has not ended `limit` after the `co_await`, and waits for its end.
///
/// Gives its value or its error however late, so nothing is lost to a close race.
/// Cancellation: passes to the child, and beats `timed_out`.
/// Throws: `timed_out`, only if the deadline cancelled the child.
/// Returns: `wait<awaited<A>>`.
template <detail::awaitable A>
auto with_timeout(any_duration limit, A&& awaitable) {
  return detail::timeout_wait(detail::time_limit(limit), detail::as_wait(std::forward<A>(awaitable)));
}

/// The same with a point in time.
/// Returns: `wait<awaited<A>>`.
template <detail::awaitable A>
auto with_deadline(any_deadline deadline, A&& awaitable) {
  return detail::timeout_wait(detail::time_limit(deadline), detail::as_wait(std::forward<A>(awaitable)));
}

/// The same with a deadline that activity pushes back. The `co_await` counts as activity.
/// Returns: `wait<awaited<A>>`.
template <detail::awaitable A>
auto with_deadline(idle_deadline& idle, A&& awaitable) {
  return detail::timeout_wait(idle, detail::as_wait(std::forward<A>(awaitable)));
}

}  // namespace gyre
