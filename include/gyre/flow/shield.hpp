#pragma once

#include <gyre/detail/flow/shield_wait.hpp>
#include <gyre/detail/future/as_wait.hpp>

#include <utility>

namespace gyre {

/// Runs `awaitable` to its end whether or not the caller is cancelled, by a loop's shutdown included.
/// A timeout inside the shield still works, and is the way to bound it.
///
/// Cancellation: has no effect here. It stays in force, so the caller's next wait throws.
/// Returns: `wait<awaited<A>>`.
template <detail::awaitable A>
auto shield(A&& awaitable) {
  return detail::shield_wait<detail::wait_for_type<A>>(detail::as_wait(std::forward<A>(awaitable)));
}

/// The same for a `switch_to`, which then moves the task even if it is cancelled.
inline detail::switch_awaiter shield(detail::switch_awaiter move) noexcept { return move.shielded(); }

}  // namespace gyre
