#include <gyre/detail/net/stream_waits.hpp>

#include "io/descriptor.hpp"
#include "net/sockets.hpp"

#include <liburing.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <climits>

namespace gyre::detail {
namespace {

void prepare_send(io_uring_sqe& sqe, int fd, std::span<const std::byte> bytes) noexcept {
  io_uring_prep_send(&sqe, fd, bytes.data(), std::min(bytes.size(), max_transfer), MSG_NOSIGNAL);
}

}  // namespace

void read_wait::prepare_on(int fd, io_uring_sqe& sqe) noexcept {
  io_uring_prep_recv(&sqe, fd, buffer_.data(), std::min(buffer_.size(), max_transfer), 0);
  // Going by way of a poll lets more of a trickle gather, and the kernel acknowledges every read.
  if (target()->is_trickling()) sqe.ioprio = IORING_RECVSEND_POLL_FIRST;
}

bool read_wait::needs_more(int result) noexcept {
  constexpr std::size_t small_read = std::size_t{16} << 10;
  target()->set_trickling(result > 0 && static_cast<std::size_t>(result) < std::min(buffer_.size(), small_read));
  return false;
}

void basic_write_wait::prepare_on(int fd, io_uring_sqe& sqe) noexcept { prepare_send(sqe, fd, bytes_); }

void write_all_wait::on_finished() noexcept {
  if (raw_result() == -ECANCELED) target()->tear_output();
  descriptor_wait::on_finished();
}

void basic_gather_wait::skip_sent(std::size_t count) noexcept {
  sent_of_first_ += count;
  for (; !pieces_.empty() && sent_of_first_ >= pieces_.front().size(); pieces_ = pieces_.subspan(1)) {
    sent_of_first_ -= pieces_.front().size();
  }
}

// The caller's list goes to the kernel as it is, so the rest of a piece that was cut short is sent on its own.
void basic_gather_wait::prepare_on(int fd, io_uring_sqe& sqe) noexcept {
  if (sent_of_first_ != 0) return prepare_send(sqe, fd, pieces_.front().subspan(sent_of_first_));
  msghdr& message = fresh_message(header_);
  message.msg_iov = as_iovec(pieces_.data());
  message.msg_iovlen = std::min<std::size_t>(pieces_.size(), IOV_MAX);
  io_uring_prep_sendmsg(&sqe, fd, &message, MSG_NOSIGNAL);
}

bool basic_gather_wait::needs_more(int result) noexcept {
  if (result < 0 || !whole_) return false;
  skip_sent(static_cast<std::size_t>(result));
  return !pieces_.empty();
}

void basic_gather_wait::on_finished() noexcept {
  if (whole_ && raw_result() == -ECANCELED) target()->tear_output();
  descriptor_wait::on_finished();
}

void basic_accept_wait::prepare_on(int fd, io_uring_sqe& sqe) noexcept {
  peer_size_ = sizeof peer_;
  io_uring_prep_accept(&sqe, fd, reinterpret_cast<sockaddr*>(peer_.data()), &peer_size_, SOCK_NONBLOCK | SOCK_CLOEXEC);
}

void basic_accept_wait::complete(int result, std::uint32_t flags) noexcept {
  descriptor_wait::complete(result < 0 ? result : as_completion(new_descriptor(result).release()), flags);
}

// These belong to a connection that died in the backlog, not to the listener.
bool basic_accept_wait::needs_more(int result) noexcept {
  switch (-result) {
    case ECONNABORTED:
    case EPROTO:
    case ENOPROTOOPT:
    case EOPNOTSUPP:
    case ENETDOWN:
    case ENETUNREACH:
    case EHOSTDOWN:
    case EHOSTUNREACH:
    case ENONET: return true;
    default: return false;
  }
}

std::shared_ptr<descriptor> basic_accept_wait::accepted() {
  unique_fd connected(checked_result());
  if (!std::holds_alternative<endpoint>(target()->subject())) {
    return descriptor::make(std::move(connected), target()->subject());
  }
  return descriptor::make(std::move(connected),
                          endpoint::from_native(reinterpret_cast<sockaddr*>(peer_.data()), peer_size_));
}

void readiness_wait::prepare_on(int /*fd*/, io_uring_sqe& sqe) noexcept { prepare_readiness(sqe); }

std::string readiness_wait::action() const { return action_of("readiness of"); }

void shutdown_write_wait::prepare_on(int fd, io_uring_sqe& sqe) noexcept { io_uring_prep_shutdown(&sqe, fd, SHUT_WR); }

}  // namespace gyre::detail
