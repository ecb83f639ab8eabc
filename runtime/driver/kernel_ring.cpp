#include "driver/kernel_ring.hpp"

#include <gyre/base/errors.hpp>

#include "os/blocking.hpp"
#include "os/unique_fd.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <bit>
#include <cerrno>
#include <cstring>
#include <system_error>

namespace gyre::detail {
namespace {

// From Linux 6.15, and missing from older headers. Without the flag, an idle loop shows as waiting for a disk.
constexpr unsigned feature_no_iowait = 1U << 17;
constexpr unsigned enter_no_iowait = 1U << 7;

constexpr unsigned completions_per_entry = 8;

const char* cure_for(int failure) {
  switch (failure) {
    case EPERM:
    case EACCES:
      return "a seccomp profile, such as Docker's default, or the sysctl kernel.io_uring_disabled forbids it. Allow "
             "io_uring_setup, io_uring_enter and io_uring_register, or choose driver::epoll";
    case ENOSYS:
    case EINVAL: return "Gyre needs Linux 6.1 or later, built with io_uring. Upgrade it, or choose driver::epoll";
    case ENOMEM: return "raise the limit on locked memory (ulimit -l), or choose driver::epoll";
    case EMFILE:
    case ENFILE: return "close some descriptors, or raise their limit (ulimit -n)";
    default: return "choose driver::epoll";
  }
}

std::atomic<unsigned> rings_closed{0};

}  // namespace

int open_ring(unsigned entries, io_uring& ring, io_uring_params parameters) noexcept {
  const int result = io_uring_queue_init_params(entries, &ring, &parameters);
  static_cast<void>(rings_closed.load(std::memory_order_acquire));
  if (result < 0) return result;
  ring.ring_fd = ring.enter_ring_fd = new_descriptor(ring.ring_fd).release();
  if (ring.ring_fd >= 0) return 0;
  close_ring(ring);
  return -EMFILE;
}

void close_ring(io_uring& ring) noexcept {
  rings_closed.fetch_add(1, std::memory_order_release);
  io_uring_queue_exit(&ring);
}

kernel_ring::kernel_ring(unsigned entries, bool hosted) {
  // Deferred task work runs only when this thread enters the ring, so it would not wake a host's own poll.
  const unsigned flags = IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_TASKRUN_FLAG | IORING_SETUP_SUBMIT_ALL |
                         IORING_SETUP_CQSIZE | (hosted ? IORING_SETUP_COOP_TASKRUN : IORING_SETUP_DEFER_TASKRUN);
  int result = -ENOMEM;
  // Some kernels charge rings to RLIMIT_MEMLOCK.
  for (; result == -ENOMEM && entries > 0; entries /= 2) {
    io_uring_params parameters{};
    parameters.flags = flags;
    parameters.cq_entries = entries * completions_per_entry;
    result = open_ring(entries, ring_, parameters);
  }
  if (result == 0 && !can_be_entered()) {
    result = -errno;
    close_ring(ring_);
  }
  if (result < 0) throw_errno(-result, "cannot create an io_uring", cure_for(-result));

  if (io_uring_register_ring_fd(&ring_) == 1) enter_flags_ = IORING_ENTER_REGISTERED_RING;
  if ((ring_.features & feature_no_iowait) != 0) wait_flags_ |= enter_no_iowait;
}

bool kernel_ring::can_be_entered() const noexcept {
  return syscall(SYS_io_uring_enter, fd(), 0, 0, 0, nullptr, 0) >= 0;
}

io_uring_sqe& kernel_ring::next_sqe() noexcept {
  while (io_uring_sq_space_left(&ring_) == 0) submit_and_collect();
  io_uring_sqe* sqe = io_uring_get_sqe(&ring_);
  std::memset(sqe, 0, sizeof *sqe);
  return *sqe;
}

// The kernel raises its flag after it has queued the work, and lowers it only when it runs some. If this thread ran the
// work in between, the flag stays up, and the loop would neither sleep nor end. So a flag that yields nothing is
// lowered here, and entering once more covers any work that it did stand for.
void kernel_ring::submit_and_collect() noexcept {
  enter(IORING_ENTER_GETEVENTS, 0, nullptr);
  if (has_completions() || (IO_URING_READ_ONCE(*ring_.sq.kflags) & IORING_SQ_TASKRUN) == 0) return;
  __atomic_fetch_and(ring_.sq.kflags, ~IORING_SQ_TASKRUN, __ATOMIC_SEQ_CST);  // The kernel changes it atomically too.
  enter(IORING_ENTER_GETEVENTS, 0, nullptr);
}

void kernel_ring::submit_and_wait(nanoseconds timeout) noexcept {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(timeout);
  const __kernel_timespec limit{.tv_sec = seconds.count(), .tv_nsec = (timeout - seconds).count()};
  io_uring_getevents_arg argument{};
  if (timeout != nanoseconds::max()) argument.ts = std::bit_cast<std::uintptr_t>(&limit);
  enter(wait_flags_, 1, &argument);
}

// liburing's own submit functions cannot pass the flag that turns iowait off.
void kernel_ring::enter(unsigned flags, unsigned wait_for, const io_uring_getevents_arg* argument) noexcept {
  ring_.sq.sqe_head = ring_.sq.sqe_tail;
  io_uring_smp_store_release(ring_.sq.ktail, ring_.sq.sqe_tail);
  if (syscall(SYS_io_uring_enter, ring_.enter_ring_fd, io_uring_sq_ready(&ring_), wait_for, flags | enter_flags_,
              argument, argument == nullptr ? 0 : sizeof *argument) >= 0) {
    return;
  }
  // Whatever was not submitted stays queued, and the loop comes back for it.
  const int failure = errno;
  if (failure == EINTR || failure == ETIME || failure == EBUSY) return;
  if (failure != EAGAIN && failure != ENOMEM) {
    abort_with("io_uring_enter: " + std::system_category().message(failure) + "; this loop cannot go on");
  }
  pause_thread(std::chrono::milliseconds(1));  // The kernel is short of memory.
}

}  // namespace gyre::detail
