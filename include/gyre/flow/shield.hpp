#pragma once

#include <gyre/core/as_wait.hpp>

#include <utility>

namespace gyre {
namespace detail {

template <class Inner>
class [[nodiscard]] shield_wait final : public wrapping_wait<Inner> {
 public:
  explicit shield_wait(Inner&& child) : wrapping_wait<Inner>(std::move(child)) {}

  bool start(waiter who) { return this->inner().start(who.shielding()); }
  bool skip(waiter who) { return start(who); }
  void cancel() noexcept override {}
};

}  // namespace detail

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
