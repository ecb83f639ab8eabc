#include "loop/options.hpp"

#include "base/checks.hpp"

namespace gyre::detail {

int checked_io_ratio(int percent) {
  check_range("io_ratio", percent, 1, 100);
  return percent;
}

void check(const loop_options& options) {
  check_range("driver", static_cast<int>(options.driver), 0, static_cast<int>(driver::blocking_queue));
  checked_io_ratio(options.io_ratio);
  check_not_zero("max_pending_tasks", options.max_pending_tasks);
  checked_not_negative("spin", options.spin);
  checked_not_negative("stall_threshold", options.stall_threshold);
  check_range("ring_entries", options.ring_entries, 1, 4096);
}

}  // namespace gyre::detail
