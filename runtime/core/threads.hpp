#pragma once

#include <gyre/core/unique_function.hpp>

#include <string>
#include <thread>

namespace gyre::detail {

/// Starts a thread that debuggers and `top` show as `name`. Throws: `std::system_error` that names the cure.
std::thread start_thread(const std::string& name, unique_function<void()> body);

}  // namespace gyre::detail
