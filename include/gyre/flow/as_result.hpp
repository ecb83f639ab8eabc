#pragma once

#include <gyre/detail/flow/result_wait.hpp>
#include <gyre/detail/future/as_wait.hpp>

#include <utility>

namespace gyre {

/// Gives a `result` in place of throwing a `std::system_error` or `channel_closed`. Other exceptions pass through.
/// For plain I/O, with or without a timeout, nothing is thrown on the way.
///
/// Cancellation: passes to the child, and still throws `cancelled`.
/// Returns: `wait<result<awaited<A>>>`.
template <detail::awaitable A>
auto as_result(A&& awaitable) {
  return detail::result_wait<detail::wait_for_type<A>>(detail::as_wait(std::forward<A>(awaitable)));
}

}  // namespace gyre
