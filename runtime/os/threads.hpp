#pragma once

#include <gyre/detail/base/unique_function.hpp>

#include <cstdint>
#include <string>
#include <thread>

namespace gyre::detail {

/// Starts a thread that debuggers and `top` show as `name`. Throws: `std::system_error` that names the cure.
std::thread start_thread(const std::string& name, unique_function<void()> body);

/// Whose code a detached thread runs. One that runs only Gyre's takes no signals.
enum class runs_code_of : std::uint8_t { users, gyre };

/// The same for a thread that serves the whole process, and so may use all of its CPUs.
void start_detached_thread(const std::string& name, runs_code_of whom, unique_function<void()> body);

/// For a thread that is about to run users' work.
void watch_for_exit() noexcept;

/// Whether a task or an offloaded callable has called `exit` on this thread, which is now running the destructors of
/// statics. They must not wait for work, because that may be waiting for the caller.
[[nodiscard]] bool is_exiting_from_work() noexcept;

}  // namespace gyre::detail
