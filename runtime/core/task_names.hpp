#pragma once

#include <gyre/core/spin_lock.hpp>

#include <string>

namespace gyre::detail {

/// Held to free a name that a task gave itself, and so by any other thread that reads `executor::running_name()`.
spin_lock& task_names_lock() noexcept;

/// The function's name alone, out of a signature as `std::source_location` gives it.
std::string function_name_in(const char* signature);

}  // namespace gyre::detail
