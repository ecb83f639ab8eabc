// A strand's name is one pointer, which a loop can publish for each task that it runs: the signature of its first
// coroutine or, after a mark that no signature starts with, the text that it gave to `set_task_name`.
#pragma once

#include <gyre/detail/base/spin_lock.hpp>

#include <string>

namespace gyre::detail {

class executor;

inline constexpr char own_name_mark = '\1';

inline bool is_own_name(const char* name) noexcept { return name != nullptr && *name == own_name_mark; }

/// Held to free a name that a task gave itself, and so by any other thread that reads `executor::running_name()`.
spin_lock& task_names_lock() noexcept;

/// The name as people read it: the given text, or the function's name alone.
std::string task_name(const char* name);

/// What `loop` is running and where that came from, in words. For any thread.
std::string describe_running_work(const executor& loop);

}  // namespace gyre::detail
