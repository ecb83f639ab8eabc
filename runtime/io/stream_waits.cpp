#include <gyre/io/stream_waits.hpp>

#include "io/descriptor.hpp"

#include <liburing.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

namespace gyre::detail {
namespace {

/// A completion counts in an `int`.
constexpr std::size_t max_transfer = std::size_t{1} << 30;

}  // namespace

void read_wait::prepare_on(int fd, io_uring_sqe& sqe) noexcept {
  io_uring_prep_recv(&sqe, fd, buffer_.data(), std::min(buffer_.size(), max_transfer), 0);
}

void basic_write_wait::prepare_on(int fd, io_uring_sqe& sqe) noexcept {
  io_uring_prep_send(&sqe, fd, bytes_.data(), std::min(bytes_.size(), max_transfer), MSG_NOSIGNAL);
}

void write_all_wait::on_finished() noexcept {
  if (raw_result() == -ECANCELED) target()->tear_output();
  descriptor_wait::on_finished();
}

void readiness_wait::prepare_on(int /*fd*/, io_uring_sqe& sqe) noexcept { prepare_readiness(sqe); }

std::string readiness_wait::action() const { return action_of("readiness of"); }

void shutdown_write_wait::prepare_on(int fd, io_uring_sqe& sqe) noexcept { io_uring_prep_shutdown(&sqe, fd, SHUT_WR); }

}  // namespace gyre::detail
