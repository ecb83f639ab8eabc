#include "loop/options.hpp"

#include <fmt/core.h>

#include <stdexcept>

namespace gyre::detail {

void check_range(const char* name, long long value, long long least, long long most) {
  if (value >= least && value <= most) return;
  throw std::invalid_argument(fmt::format("{} is {}; it must be between {} and {}", name, value, least, most));
}

int checked_io_ratio(int percent) {
  check_range("io_ratio", percent, 1, 100);
  return percent;
}

std::chrono::nanoseconds checked_not_negative(const char* name, std::chrono::nanoseconds value) {
  if (value.count() >= 0) return value;
  throw std::invalid_argument(fmt::format("{} is {} ns; it must be 0 or more", name, value.count()));
}

std::chrono::nanoseconds checked_positive(const char* name, std::chrono::nanoseconds value) {
  if (value.count() > 0) return value;
  throw std::invalid_argument(fmt::format("{} is {} ns; it must be more than 0", name, value.count()));
}

void check(const loop_options& options) {
  check_range("driver", static_cast<int>(options.driver), 0, static_cast<int>(driver::blocking_queue));
  checked_io_ratio(options.io_ratio);
  if (options.max_pending_tasks == 0) throw std::invalid_argument("max_pending_tasks is 0; it must be 1 or more");
  checked_not_negative("spin", options.spin);
  checked_not_negative("stall_threshold", options.stall_threshold);
  check_range("ring_entries", options.ring_entries, 1, 4096);
}

}  // namespace gyre::detail
