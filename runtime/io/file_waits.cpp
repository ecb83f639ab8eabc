// Only new kernels can be asked for a write to a pipe without SIGPIPE, and which thread would get the signal depends on
// the driver and the kernel. So the loop writes to pipes itself, if need be with the signal blocked for just that call.

#include <gyre/io/file_waits.hpp>

#include "core/sigpipe.hpp"
#include "io/descriptor.hpp"

#include <liburing.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <climits>

namespace gyre::detail {
namespace {

constexpr auto own_position = static_cast<std::uint64_t>(-1);
constexpr int calls_per_turn = 16;

// RWF_NOSIGNAL, from Linux 6.18, and missing from older headers.
constexpr int write_no_signal = 0x100;
std::atomic<bool> kernel_withholds_sigpipe{true};  // Relaxed: a stale value costs only a call.

// A write that the reader's leaving cuts short raises the signal too, and gives a count.
int write_without_sigpipe(int fd, std::span<std::byte> bytes) noexcept {
  if (kernel_withholds_sigpipe.load(std::memory_order_relaxed)) {
    const iovec whole{.iov_base = bytes.data(), .iov_len = bytes.size()};
    const int result = as_completion(pwritev2(fd, &whole, 1, -1, write_no_signal));
    if (result != -EOPNOTSUPP) return result;
    kernel_withholds_sigpipe.store(false, std::memory_order_relaxed);
  }
  const sigpipe_blocker blocked;
  const int result = as_completion(write(fd, bytes.data(), bytes.size()));
  if (result != -EAGAIN && std::cmp_less(result, bytes.size())) blocked.discard();
  return result;
}

bool is_ready(int fd, bool writes) noexcept {
  pollfd watched{.fd = fd, .events = static_cast<short>(writes ? POLLOUT : POLLIN), .revents = 0};
  return poll(&watched, 1, 0) > 0;
}

int transfer_now(int fd, std::span<std::byte> bytes, bool writes, file_kind kind) noexcept {
  if (kind == file_kind::shared_socket) {
    return as_completion(writes ? send(fd, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL)
                                : recv(fd, bytes.data(), bytes.size(), MSG_DONTWAIT));
  }
  if (kind == file_kind::shared_pipe) {
    if (!is_ready(fd, writes)) return -EAGAIN;
    if (writes) bytes = bytes.first(std::min<std::size_t>(bytes.size(), PIPE_BUF));  // What a ready pipe has room for.
  }
  return writes ? write_without_sigpipe(fd, bytes) : as_completion(read(fd, bytes.data(), bytes.size()));
}

}  // namespace

bool basic_file_wait::start(waiter who) {
  if (wanted_.offset > std::uint64_t{INT64_MAX}) return end_with(-EINVAL);
  if (wanted_.bytes.empty()) return end_with(0);
  return is_direct() ? direct_wait::start(who) : descriptor_wait::start(who);
}

bool basic_file_wait::is_direct() const noexcept {
  return wanted_.kind != file_kind::storage && (wanted_.writes || wanted_.kind != file_kind::own_pipe);
}

std::span<std::byte> basic_file_wait::next_bytes() const noexcept {
  return {const_cast<std::byte*>(wanted_.bytes.data()) + count_, std::min(wanted_.bytes.size() - count_, max_transfer)};
}

// A reader that keeps up could hold the loop for the whole of a long write, so the loop gets a turn now and then.
int basic_file_wait::attempt(int fd) noexcept {
  for (int calls = 0; calls < calls_per_turn; ++calls) {
    const int result = transfer_now(fd, next_bytes(), wanted_.writes, wanted_.kind);
    if (result != -EINTR && !advance(result)) return result;
  }
  return -EAGAIN;
}

void basic_file_wait::prepare_on(int fd, io_uring_sqe& sqe) noexcept {
  if (is_direct()) return direct_wait::prepare_on(fd, sqe);
  const std::span<std::byte> bytes = next_bytes();
  io_uring_prep_rw(wanted_.writes ? IORING_OP_WRITE : IORING_OP_READ, &sqe, fd, bytes.data(),
                   static_cast<unsigned>(bytes.size()), wanted_.offset ? *wanted_.offset + count_ : own_position);
}

// NOLINTBEGIN(bugprone-parent-virtual-call): requests that the driver carries out pass over `direct_wait`
bool basic_file_wait::needs_more(int result) noexcept {
  return is_direct() ? direct_wait::needs_more(result) : descriptor_wait::needs_more(result);
}

void basic_file_wait::complete(int result, std::uint32_t flags) noexcept {
  if (is_direct()) return direct_wait::complete(result, flags);
  descriptor_wait::complete(result, flags);
}
// NOLINTEND(bugprone-parent-virtual-call)

bool basic_file_wait::advance(int result) noexcept {
  if (result <= 0) return false;
  count_ += static_cast<std::size_t>(result);
  return wanted_.whole && count_ < wanted_.bytes.size();
}

void basic_file_wait::on_finished() noexcept {
  if (wanted_.writes && raw_result() == 0) end_with(-EIO);  // A device that takes nothing, and gives no reason.
  if (wanted_.writes && wanted_.whole && !wanted_.offset && raw_result() == -ECANCELED) target()->tear_output();
  direct_wait::on_finished();
}

}  // namespace gyre::detail
