// Only new kernels can be asked for a write to a pipe without SIGPIPE, and which thread would get the signal depends on
// the driver and the kernel. So the loop writes to pipes itself, if need be with the signal blocked for just that call.

#include <gyre/detail/file/file_waits.hpp>

#include "io/descriptor.hpp"
#include "os/sigpipe.hpp"
#include "os/sys.hpp"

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

// A request at the file's position is never left to a ring. Streams have none, and take 0 as well.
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
  const int result = as_completion(sys::write(fd, bytes.data(), bytes.size()));
  if (result != -EAGAIN && std::cmp_less(result, bytes.size())) blocked.discard();
  return result;
}

/// A terminal whose other side has closed fails reads, where a pipe would end.
bool has_hung_up(int fd) noexcept {
  pollfd watched{.fd = fd, .events = 0, .revents = 0};
  return sys::poll(&watched, 1, 0) > 0 && (watched.revents & POLLHUP) != 0;
}

}  // namespace

bool basic_file_wait::start(waiter who) {
  if (wanted_.offset > std::uint64_t{INT64_MAX}) return end_with(-EINVAL);
  if (bytes_.empty()) return end_with(0);
  return is_direct() ? direct_wait::start(who) : descriptor_wait::start(who);
}

bool basic_file_wait::is_direct() const noexcept { return wanted_.kind == file_kind::own_pipe && wanted_.writes; }

std::span<std::byte> basic_file_wait::next_bytes() const noexcept {
  return {const_cast<std::byte*>(bytes_.data()) + count_, std::min(bytes_.size() - count_, max_transfer)};
}

// A reader that keeps up could hold the loop for the whole of a long write, so the loop gets a turn now and then.
int basic_file_wait::attempt(int fd) noexcept {
  for (int calls = 0; calls < calls_per_turn; ++calls) {
    const int result = write_without_sigpipe(fd, next_bytes());
    if (result != -EINTR && !needs_more(result)) return result;
  }
  return -EAGAIN;
}

void basic_file_wait::prepare_on(int fd, io_uring_sqe& sqe) noexcept {
  if (is_direct()) return direct_wait::prepare_on(fd, sqe);
  const std::span<std::byte> bytes = next_bytes();
  if (wanted_.kind == file_kind::shared_socket) {
    return wanted_.writes ? io_uring_prep_send(&sqe, fd, bytes.data(), bytes.size(), MSG_NOSIGNAL)
                          : io_uring_prep_recv(&sqe, fd, bytes.data(), bytes.size(), 0);
  }
  const std::uint64_t position = wanted_.kind == file_kind::own_pipe ? 0 : own_position;
  io_uring_prep_rw(wanted_.writes ? IORING_OP_WRITE : IORING_OP_READ, &sqe, fd, bytes.data(),
                   static_cast<unsigned>(bytes.size()), wanted_.offset ? *wanted_.offset + count_ : position);
}

void basic_file_wait::complete(int result, std::uint32_t flags) noexcept {
  if (is_direct()) return direct_wait::complete(result, flags);
  io_wait::complete(result, flags);  // NOLINT(bugprone-parent-virtual-call): the driver has made the call
}

bool basic_file_wait::needs_more(int result) noexcept {
  if (result <= 0) return false;
  count_ += static_cast<std::size_t>(result);
  return wanted_.whole && count_ < bytes_.size();
}

void basic_file_wait::on_finished() noexcept {
  if (!wanted_.writes && raw_result() == -EIO && has_hung_up(target()->fd())) {
    end_with(0);
  }
  if (wanted_.writes && raw_result() == 0) end_with(-EIO);  // A device that takes nothing, and gives no reason.
  if (wanted_.writes && wanted_.whole && !wanted_.offset && raw_result() == -ECANCELED) target()->tear_output();
  direct_wait::on_finished();
}

}  // namespace gyre::detail
