#include "driver/io_driver.hpp"

#include <gyre/base/log.hpp>
#include "base/text.hpp"

#include <fmt/core.h>

#include <atomic>
#include <cstdlib>
#include <stdexcept>
#include <system_error>

namespace gyre::detail {
namespace {

driver driver_from_environment() {
  const char* given = std::getenv("GYRE_DRIVER");  // NOLINT(concurrency-mt-unsafe): Gyre never sets variables
  const std::string name = lower_case(trimmed(given == nullptr ? "" : given));
  if (name.empty() || name == "automatic") return driver::automatic;
  if (name == "io_uring") return driver::io_uring;
  if (name == "epoll") return driver::epoll;
  throw std::invalid_argument(fmt::format("GYRE_DRIVER is {}; it must be io_uring or epoll", in_quotes(given)));
}

/// Whether epoll can do what io_uring cannot. Locked memory is among the causes: some kernels charge rings to a limit
/// that all of a user's processes share.
bool rules_out_io_uring(std::error_code cause) {
  return cause == std::errc::operation_not_permitted || cause == std::errc::permission_denied ||
         cause == std::errc::function_not_supported || cause == std::errc::invalid_argument ||
         cause == std::errc::not_enough_memory;
}

std::unique_ptr<io_driver> make_best_driver(const driver_settings& settings) {
  try {
    return make_uring_driver(settings);
  } catch (const std::system_error& error) {
    if (!rules_out_io_uring(error.code())) throw;
    static std::atomic<bool> said{false};
    if (!said.exchange(true)) log(fmt::format("using the epoll driver: {}", error.what()));
    return make_epoll_driver(settings);
  }
}

}  // namespace

std::unique_ptr<io_driver> make_driver(const driver_settings& settings) {
  switch (settings.kind == driver::automatic ? driver_from_environment() : settings.kind) {
    case driver::io_uring: return make_uring_driver(settings);
    case driver::epoll: return make_epoll_driver(settings);
    case driver::blocking_queue: return make_blocking_queue_driver();
    default: return make_best_driver(settings);
  }
}

}  // namespace gyre::detail
