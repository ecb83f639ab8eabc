// Checks of the values that users pass. Each throws `std::invalid_argument` with the name, the value and its range.
#pragma once

#include <chrono>
#include <cstddef>

namespace gyre::detail {

void check_range(const char* name, long long value, long long least, long long most);
void check_not_zero(const char* name, std::size_t value);
std::chrono::nanoseconds checked_not_negative(const char* name, std::chrono::nanoseconds value);
std::chrono::nanoseconds checked_positive(const char* name, std::chrono::nanoseconds value);

}  // namespace gyre::detail
