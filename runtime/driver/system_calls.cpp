#include "driver/system_calls.hpp"

#include "os/sigpipe.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <span>
#include <utility>

namespace gyre::detail {
namespace {

constexpr attempt not_ready{.outcome = attempt::verdict::not_ready};
constexpr attempt would_block{.outcome = attempt::verdict::would_block};
constexpr off_t current_position = -1;
constexpr unsigned longest_read_on_loop = 256U << 10;

template <class T>
T* pointer(std::uint64_t field) noexcept {
  return std::bit_cast<T*>(static_cast<std::uintptr_t>(field));
}

int result_of(ssize_t returned) noexcept { return returned < 0 ? -errno : static_cast<int>(returned); }
attempt ended(int result) noexcept { return {.result = result}; }
attempt unless_not_ready(int result) noexcept { return result == -EAGAIN ? not_ready : ended(result); }

bool is_write(const io_uring_sqe& sqe) noexcept {
  return sqe.opcode == IORING_OP_WRITE || sqe.opcode == IORING_OP_WRITEV;
}

bool is_vectored(const io_uring_sqe& sqe) noexcept {
  return sqe.opcode == IORING_OP_READV || sqe.opcode == IORING_OP_WRITEV;
}

bool is_transfer(const io_uring_sqe& sqe) noexcept {
  return is_write(sqe) || sqe.opcode == IORING_OP_READ || sqe.opcode == IORING_OP_READV;
}

bool always_blocks(const io_uring_sqe& sqe) noexcept {
  switch (sqe.opcode) {
    case IORING_OP_OPENAT:
    case IORING_OP_CLOSE:
    case IORING_OP_STATX:
    case IORING_OP_FSYNC:
    case IORING_OP_FALLOCATE:
    case IORING_OP_RENAMEAT:
    case IORING_OP_UNLINKAT:
    case IORING_OP_MKDIRAT: return true;
    default: return false;
  }
}

/// Whether the request uses what only a ring has: links, registered files and buffers, or several completions.
bool needs_a_ring(const io_uring_sqe& sqe) noexcept {
  if ((sqe.flags & ~IOSQE_ASYNC) != 0) return true;
  switch (sqe.opcode) {
    case IORING_OP_POLL_ADD: return sqe.len != 0;
    case IORING_OP_RECV:
    case IORING_OP_SEND:
    case IORING_OP_RECVMSG:
    case IORING_OP_SENDMSG: return (sqe.ioprio & ~IORING_RECVSEND_POLL_FIRST) != 0;
    case IORING_OP_ACCEPT:
    case IORING_OP_OPENAT:
    case IORING_OP_CLOSE: return sqe.ioprio != 0 || sqe.file_index != 0;
    default: return false;
  }
}

/// The awaited events that hold now, or a negated `errno`.
int readiness(const io_uring_sqe& sqe) noexcept {
  pollfd watched{.fd = sqe.fd, .events = static_cast<short>(awaited_events(sqe)), .revents = 0};
  if (poll(&watched, 1, 0) < 0) return -errno;
  return sqe.fd < 0 || (watched.revents & POLLNVAL) != 0 ? -EBADF : watched.revents;
}

/// A descriptor that blocks is given to a thread only once it is ready, so that until then the wait can be cancelled.
attempt block_once_ready(const io_uring_sqe& sqe) noexcept {
  const int events = readiness(sqe);
  if (events < 0) return ended(events);
  return events == 0 ? not_ready : would_block;
}

bool blocks(int fd) noexcept { return (fcntl(fd, F_GETFL) & O_NONBLOCK) == 0; }

int transfer(const io_uring_sqe& sqe, off_t offset, int more_flags = 0) noexcept {
  const iovec only{.iov_base = pointer<void>(sqe.addr), .iov_len = sqe.len};
  const iovec* parts = is_vectored(sqe) ? pointer<iovec>(sqe.addr) : &only;
  const int count = is_vectored(sqe) ? static_cast<int>(sqe.len) : 1;
  const int flags = static_cast<int>(sqe.rw_flags) | more_flags;
  return result_of(is_write(sqe) ? pwritev2(sqe.fd, parts, count, offset, flags)
                                 : preadv2(sqe.fd, parts, count, offset, flags));
}

/// The same on a stream, from a thread that may take signals.
int transfer_without_sigpipe(const io_uring_sqe& sqe, int more_flags) noexcept {
  if (!is_write(sqe)) return transfer(sqe, current_position, more_flags);
  const sigpipe_blocker blocked;
  const int result = transfer(sqe, current_position, more_flags);
  blocked.discard();
  return result;
}

/// A pipe that is writable has room for `PIPE_BUF` bytes, and a longer write would block until all of it is read.
void shorten_write(io_uring_sqe& sqe) noexcept {
  if (!is_vectored(sqe)) {
    sqe.len = std::min<unsigned>(sqe.len, PIPE_BUF);
    return;
  }
  std::size_t total = 0;
  unsigned fitting = 0;
  for (const iovec& part : std::span(pointer<iovec>(sqe.addr), sqe.len)) {
    if (total + part.iov_len > PIPE_BUF) {
      if (total == 0) {
        io_uring_prep_write(&sqe, sqe.fd, part.iov_base, PIPE_BUF, sqe.off);
      } else {
        sqe.len = fitting;
      }
      return;
    }
    total += part.iov_len;
    ++fitting;
  }
}

/// Reads on the loop what is in the page cache, as a ring does. Anything less is for a thread, which can tell the end
/// of the file from bytes that are still on the disk. With `O_DIRECT` the call would wait for the disk despite the
/// flag.
attempt try_stored(const io_uring_sqe& sqe, known_as known) noexcept {
  if (sqe.opcode != IORING_OP_READ || sqe.len > longest_read_on_loop) return would_block;
  if (known != known_as::cached_file && (fcntl(sqe.fd, F_GETFL) & O_DIRECT) != 0) return would_block;
  const auto offset = static_cast<off_t>(sqe.off);
  const int result = transfer(sqe, offset, RWF_NOWAIT);
  if (result < 0) return would_block;
  if (result == 0) return ended(transfer(sqe, offset));  // Linux 5.9 and 5.10 may say that before the end.
  if (offset == current_position || std::cmp_equal(result, sqe.len)) return ended(result);
  struct stat status{};
  const bool is_device = fstat(sqe.fd, &status) == 0 && S_ISCHR(status.st_mode);  // Reading may have used the bytes up.
  return is_device ? ended(result) : would_block;
}

attempt try_transfer(io_uring_sqe& sqe, known_as known) noexcept {
  if (known == known_as::cached_file || static_cast<off_t>(sqe.off) > 0) return try_stored(sqe, known);
  if (known == known_as::nothing) {
    struct stat status{};
    if (fstat(sqe.fd, &status) != 0) return ended(-errno);
    if (S_ISREG(status.st_mode) || S_ISBLK(status.st_mode) || S_ISDIR(status.st_mode)) return try_stored(sqe, known);
  }

  sqe.off = static_cast<std::uint64_t>(current_position);  // io_uring also takes 0 for a stream.
  const int result = transfer_without_sigpipe(sqe, RWF_NOWAIT);
  if (result != -EOPNOTSUPP) return unless_not_ready(result);
  if (!blocks(sqe.fd)) return unless_not_ready(transfer_without_sigpipe(sqe, 0));
  if (is_write(sqe)) shorten_write(sqe);
  return block_once_ready(sqe);
}

attempt try_message(const io_uring_sqe& sqe) noexcept {
  const int asked = static_cast<int>(sqe.msg_flags);
  const int result = result_of([&, flags = asked | MSG_DONTWAIT] {
    switch (sqe.opcode) {
      case IORING_OP_RECV: return recv(sqe.fd, pointer<void>(sqe.addr), sqe.len, flags);
      case IORING_OP_RECVMSG: return recvmsg(sqe.fd, pointer<msghdr>(sqe.addr), flags);
      case IORING_OP_SENDMSG: return sendmsg(sqe.fd, pointer<msghdr>(sqe.addr), flags | MSG_NOSIGNAL);
      default:
        return sendto(sqe.fd, pointer<void>(sqe.addr), sqe.len, flags | MSG_NOSIGNAL, pointer<sockaddr>(sqe.addr2),
                      sqe.addr_len);
    }
  }());
  return (asked & MSG_DONTWAIT) != 0 ? ended(result) : unless_not_ready(result);
}

// Asked again, `connect` reports how the first call is getting on.
attempt try_connect(const io_uring_sqe& sqe) noexcept {
  const int flags = fcntl(sqe.fd, F_GETFL);
  const bool blocking = (flags & O_NONBLOCK) == 0;
  if (blocking) fcntl(sqe.fd, F_SETFL, flags | O_NONBLOCK);
  const int result = result_of(connect(sqe.fd, pointer<sockaddr>(sqe.addr), static_cast<socklen_t>(sqe.off)));
  if (blocking) fcntl(sqe.fd, F_SETFL, flags);
  return result == -EINPROGRESS || result == -EALREADY ? not_ready : ended(result);
}

}  // namespace

attempt try_without_blocking(io_uring_sqe& sqe, known_as known) noexcept {
  if (needs_a_ring(sqe)) return ended(-EOPNOTSUPP);
  switch (sqe.opcode) {
    case IORING_OP_NOP: return ended(0);
    case IORING_OP_POLL_ADD: {
      const int events = readiness(sqe);
      return events == 0 ? not_ready : ended(events);
    }
    case IORING_OP_RECV:
    case IORING_OP_SEND:
    case IORING_OP_RECVMSG:
    case IORING_OP_SENDMSG: return try_message(sqe);
    case IORING_OP_ACCEPT: return blocks(sqe.fd) ? block_once_ready(sqe) : unless_not_ready(call_blocking(sqe));
    case IORING_OP_CONNECT: return try_connect(sqe);
    case IORING_OP_SHUTDOWN: return ended(result_of(shutdown(sqe.fd, static_cast<int>(sqe.len))));
    default:
      if (is_transfer(sqe)) return try_transfer(sqe, known);
      return always_blocks(sqe) ? would_block : ended(-EOPNOTSUPP);
  }
}

bool is_better_done_plainly(const io_uring_sqe& sqe, bool hosted) noexcept {
  // The kernel interrupts a hosted ring's thread for each request that has waited, and so a system call of the host's.
  const bool is_better = [&] {
    switch (sqe.opcode) {
      case IORING_OP_RECV:
      case IORING_OP_SEND:
      case IORING_OP_RECVMSG:
      case IORING_OP_SENDMSG: return hosted && (sqe.msg_flags & MSG_WAITALL) == 0;
      case IORING_OP_ACCEPT:
      case IORING_OP_CONNECT: return hosted;
      // A ring adds POLLRDHUP to every poll, so one for room would end at once if the peer has finished sending.
      case IORING_OP_POLL_ADD: return hosted || awaited_events(sqe) == POLLOUT;
      // It never blocks, yet a ring takes a worker thread for it.
      case IORING_OP_SHUTDOWN: return true;
      // A ring does not lock a file's position, and does not move it after a short write or with O_DIRECT.
      default:
        return is_transfer(sqe) ? hosted || static_cast<off_t>(sqe.off) == current_position
                                : hosted && always_blocks(sqe);
    }
  }();
  return is_better && !needs_a_ring(sqe);
}

int call_blocking(const io_uring_sqe& sqe) noexcept {
  const char* path = pointer<char>(sqe.addr);
  const auto offset = static_cast<off_t>(sqe.off);
  switch (sqe.opcode) {
    case IORING_OP_ACCEPT:
      return result_of(accept4(sqe.fd, pointer<sockaddr>(sqe.addr), pointer<socklen_t>(sqe.addr2),
                               static_cast<int>(sqe.accept_flags)));
    case IORING_OP_OPENAT: return result_of(openat(sqe.fd, path, static_cast<int>(sqe.open_flags), sqe.len));
    case IORING_OP_CLOSE: return result_of(close(sqe.fd));
    case IORING_OP_STATX:
      return result_of(
          statx(sqe.fd, path, static_cast<int>(sqe.statx_flags), sqe.len, pointer<struct statx>(sqe.addr2)));
    case IORING_OP_FSYNC:
      return result_of((sqe.fsync_flags & IORING_FSYNC_DATASYNC) != 0 ? fdatasync(sqe.fd) : fsync(sqe.fd));
    case IORING_OP_FALLOCATE:
      return result_of(fallocate(sqe.fd, static_cast<int>(sqe.len), offset, static_cast<off_t>(sqe.addr)));
    case IORING_OP_RENAMEAT:
      return result_of(renameat2(sqe.fd, path, static_cast<int>(sqe.len), pointer<char>(sqe.addr2), sqe.rename_flags));
    case IORING_OP_UNLINKAT: return result_of(unlinkat(sqe.fd, path, static_cast<int>(sqe.unlink_flags)));
    case IORING_OP_MKDIRAT: return result_of(mkdirat(sqe.fd, path, sqe.len));
    default: return transfer(sqe, offset);
  }
}

std::uint32_t awaited_events(const io_uring_sqe& sqe) noexcept {
  switch (sqe.opcode) {
    case IORING_OP_POLL_ADD:
      // The halves of the field are swapped on a big-endian machine.
      return std::rotl(sqe.poll32_events, std::endian::native == std::endian::big ? 16 : 0) & 0xffffU;
    case IORING_OP_SEND:
    case IORING_OP_SENDMSG:
    case IORING_OP_CONNECT:
    case IORING_OP_WRITE:
    case IORING_OP_WRITEV: return POLLOUT;
    default: return POLLIN | POLLPRI | POLLRDHUP;
  }
}

}  // namespace gyre::detail
