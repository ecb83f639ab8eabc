#pragma once

#include <gyre/base/clock.hpp>
#include <gyre/detail/driver/blocking_call.hpp>
#include <gyre/detail/flow/offload_wait.hpp>
#include <gyre/detail/future/compiler_faults.hpp>

#include <cstddef>
#include <utility>

namespace gyre {

/// Calls `function(args...)` on a pool of threads that may block, and gives its result back on the caller's loop.
/// The callable sees the task's `task_local` values, and can ask `cancellation_requested()`.
///
/// Cancellation: a call that is still queued never runs. One that has started is waited for, and its result is given.
/// Throws: what the callable throws; `std::system_error` if the pool has no thread and cannot start one.
/// Returns: `wait<R>`.
template <class F, class... Args>
auto offload(F&& function, Args&&... args) {
  detail::refuse_if_fragile<F>();
  detail::refuse_if_fragile_argument<Args...>();
  return detail::offload_wait(detail::blocking_work::offloads,
                              detail::bind_all(std::forward<F>(function), std::forward<Args>(args)...));
}

/// Sets how many threads the pool of `offload` may have (64 at first), and how long an idle one stays (10 s).
/// Throws: `std::invalid_argument` unless `max_threads` is between 1 and 65,536, and `keep_alive` is not negative.
void set_offload_limits(std::size_t max_threads, any_duration keep_alive = std::chrono::seconds(10));

}  // namespace gyre
