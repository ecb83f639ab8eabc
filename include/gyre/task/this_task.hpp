#pragma once

#include <gyre/detail/task/task_awaiters.hpp>

#include <bit>
#include <string_view>

namespace gyre {

/// Lets the loop's other ready work run first.
///
/// Cancellation: checked on entry.
inline detail::yield_awaiter yield() noexcept { return {}; }

/// Whether the running task, or the one that offloaded the running callable, has been cancelled. For long
/// computations, which have no wait to tell them. False anywhere else.
[[nodiscard]] bool cancellation_requested() noexcept;

/// Names the running task in logs and dumps, in place of its coroutine's name.
/// Throws: `std::logic_error` outside a task.
void set_task_name(std::string_view name);

}  // namespace gyre
