#include <gyre/io/raw.hpp>

#include <fmt/core.h>
#include <liburing.h>
#include <poll.h>

#include <cstring>
#include <stdexcept>

namespace gyre {
namespace {

// From Linux 6.4 and later, and missing from older headers.
constexpr unsigned timeout_multishot = 1U << 6;
constexpr unsigned op_read_multishot = 49;
constexpr unsigned op_receive_zero_copy = 58;

bool completes_once(const io_uring_sqe& request) noexcept {
  if ((request.flags & (IOSQE_IO_LINK | IOSQE_IO_HARDLINK | IOSQE_IO_DRAIN | IOSQE_CQE_SKIP_SUCCESS)) != 0)
    return false;
  switch (request.opcode) {
    case IORING_OP_POLL_ADD: return (request.len & IORING_POLL_ADD_MULTI) == 0;
    case IORING_OP_ACCEPT: return (request.ioprio & IORING_ACCEPT_MULTISHOT) == 0;
    case IORING_OP_RECV:
    case IORING_OP_RECVMSG: return (request.ioprio & IORING_RECV_MULTISHOT) == 0;
    case IORING_OP_TIMEOUT: return (request.timeout_flags & timeout_multishot) == 0;
    case IORING_OP_SEND_ZC:
    case IORING_OP_SENDMSG_ZC:
    case op_read_multishot:
    case op_receive_zero_copy: return false;
    default: return true;
  }
}

}  // namespace

namespace detail {

void ready_wait::prepare(io_uring_sqe& sqe) noexcept {
  io_uring_prep_poll_add(&sqe, fd_,
                         (wanted_ != interest::write ? POLLIN : 0) | (wanted_ != interest::read ? POLLOUT : 0));
}

readiness ready_wait::take() const {
  const int events = checked_result();
  const auto has = [events](int bits) { return (events & bits) != 0; };
  return {.readable = wanted_ != interest::write && has(POLLIN | POLLHUP | POLLERR),
          .writable = wanted_ != interest::read && has(POLLOUT | POLLHUP | POLLERR),
          .hung_up = has(POLLHUP),
          .failed = has(POLLERR)};
}

std::string ready_wait::action() const { return fmt::format("readiness of descriptor {}", fd_); }

ring_wait::ring_wait(std::string action, const unique_function<void(io_uring_sqe&)>& describe_request, author by)
    : action_(std::move(action)), author_(by) {
  io_uring_sqe request{};
  describe_request(request);
  if (!completes_once(request)) {
    throw std::invalid_argument(action_ +
                                ": a ring_operation must have exactly one completion of its own, so it cannot be "
                                "multishot, zero-copy, linked, draining or skipped; await its steps one by one");
  }
  static_assert(sizeof request_ == sizeof request);
  std::memcpy(request_.data(), &request, sizeof request_);
}

void ring_wait::prepare(io_uring_sqe& sqe) noexcept { std::memcpy(&sqe, request_.data(), sizeof request_); }

void ring_wait::complete(int result, std::uint32_t flags) noexcept {
  if (author_ == author::user && result != -EINTR) return conclude(result);
  io_wait::complete(result, flags);
}

}  // namespace detail

}  // namespace gyre
