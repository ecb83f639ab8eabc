// Running several awaitables at once.
#pragma once

#include <gyre/detail/flow/join.hpp>

#include <utility>

namespace gyre {

/// Children start in order, on the caller's loop, and the call returns only after all of them have ended. Tasks are
/// taken over; a future is owned if it is an rvalue and borrowed otherwise. `std::monostate` stands for `void`.

/// Gives all the values. The first failure cancels the rest and is rethrown; later ones are logged.
///
/// Cancellation: cancels the children and waits for them. The values are still given if every child has one.
/// Returns: `wait<std::tuple<awaited<A>...>>`.
template <detail::awaitable... A>
auto when_all(A&&... awaitables) {
  return detail::join_pack<detail::join_rule::all>(std::forward<A>(awaitables)...);
}

/// The same for a range.
/// Returns: `wait<std::vector<awaited<element>>>`.
template <detail::awaitable_range R>
auto when_all(R&& range) {
  return detail::join_range<detail::join_rule::all>(std::forward<R>(range));
}

/// The first child to end cancels the rest. Gives every value that there is, so sometimes several, and logs failures
/// beside them. With no value, the first failure is rethrown.
///
/// Cancellation: cancels the children and waits for them. Values that they still give are returned.
/// Returns: `wait<std::tuple<std::optional<awaited<A>>...>>`.
template <detail::awaitable... A>
  requires(sizeof...(A) > 0)
auto when_any(A&&... awaitables) {
  return detail::join_pack<detail::join_rule::any>(std::forward<A>(awaitables)...);
}

/// The same for a range. Throws: `std::invalid_argument`, when it is awaited, if the range is empty.
/// Returns: `wait<std::vector<std::optional<awaited<element>>>>`.
template <detail::awaitable_range R>
auto when_any(R&& range) {
  return detail::join_range<detail::join_rule::any>(std::forward<R>(range));
}

/// Like `when_any`, but only a value cancels the rest. Failures are expected, so they are dropped; if every child
/// fails, the first failure is rethrown.
///
/// Cancellation: as for `when_any`.
/// Returns: `wait<std::tuple<std::optional<awaited<A>>...>>`.
template <detail::awaitable... A>
  requires(sizeof...(A) > 0)
auto first_success(A&&... awaitables) {
  return detail::join_pack<detail::join_rule::first_success>(std::forward<A>(awaitables)...);
}

/// The same for a range. Throws: `std::invalid_argument`, when it is awaited, if the range is empty.
/// Returns: `wait<std::vector<std::optional<awaited<element>>>>`.
template <detail::awaitable_range R>
auto first_success(R&& range) {
  return detail::join_range<detail::join_rule::first_success>(std::forward<R>(range));
}

}  // namespace gyre
