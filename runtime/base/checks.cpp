#include "base/checks.hpp"

#include <fmt/core.h>

#include <stdexcept>

namespace gyre::detail {

void check_range(const char* name, long long value, long long least, long long most) {
  if (value >= least && value <= most) return;
  throw std::invalid_argument(fmt::format("{} is {}; it must be between {} and {}", name, value, least, most));
}

void check_not_zero(const char* name, std::size_t value) {
  if (value == 0) throw std::invalid_argument(fmt::format("{} is 0; it must be 1 or more", name));
}

std::chrono::nanoseconds checked_not_negative(const char* name, std::chrono::nanoseconds value) {
  if (value.count() >= 0) return value;
  throw std::invalid_argument(fmt::format("{} is {} ns; it must be 0 or more", name, value.count()));
}

std::chrono::nanoseconds checked_positive(const char* name, std::chrono::nanoseconds value) {
  if (value.count() > 0) return value;
  throw std::invalid_argument(fmt::format("{} is {} ns; it must be more than 0", name, value.count()));
}

}  // namespace gyre::detail
