#pragma once

#include <gyre/loop/loop_options.hpp>

#include <chrono>

namespace gyre::detail {

// Each throws `std::invalid_argument` with the value and its range.

void check(const loop_options& options);
int checked_io_ratio(int percent);
std::chrono::nanoseconds checked_not_negative(const char* name, std::chrono::nanoseconds value);
std::chrono::nanoseconds checked_positive(const char* name, std::chrono::nanoseconds value);
void check_range(const char* name, long long value, long long least, long long most);

}  // namespace gyre::detail
