#pragma once

#include <gyre/detail/flow/scope_wait.hpp>
#include <gyre/detail/future/compiler_faults.hpp>
#include <gyre/flow/scope.hpp>

#include <utility>

namespace gyre {

/// Calls `function(scope, args...)`, awaits it if it returns a task, and then waits for all that was spawned on the
/// scope. Gives the function's value. The first failure, the function's included, cancels the rest and is rethrown.
///
/// The callable and its arguments live until the last child has ended, and so do the caller's locals. The function's
/// own locals do not: what children refer to belongs outside it. Memory follows the children that are live.
///
/// Cancellation: cancels the function and the children, and waits for them. It throws `cancelled` if that cut any of
/// them short.
/// Throws: `future_cancelled` if the shutdown of another loop cancelled a child, which also cancels the rest.
/// Returns: `wait<R>`.
template <class F, class... Args>
auto with_scope(F&& function, Args&&... args) {
  detail::refuse_if_fragile<F>();
  detail::refuse_if_fragile_argument<Args...>();
  return detail::scope_wait(detail::bind_all<1>(std::forward<F>(function), std::forward<Args>(args)...));
}

}  // namespace gyre
