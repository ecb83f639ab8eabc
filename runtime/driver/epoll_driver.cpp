#include <gyre/core/errors.hpp>
#include "driver/io_driver.hpp"

#include <cerrno>

namespace gyre::detail {

std::unique_ptr<io_driver> make_epoll_driver(const driver_settings& /*settings*/) {
  throw_errno(ENOTSUP, "the epoll driver", "this build has only the io_uring driver");
}

}  // namespace gyre::detail
