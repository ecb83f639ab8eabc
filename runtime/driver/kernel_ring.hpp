#pragma once

#include <gyre/base/clock.hpp>

#include <liburing.h>

namespace gyre::detail {

/// liburing's `io_uring_queue_init_params` and `io_uring_queue_exit`. It maps and unmaps a ring where TSan cannot see,
/// so these also order a ring before the next at its address, which would otherwise seem to race with it.
int open_ring(unsigned entries, io_uring& ring, io_uring_params parameters = {}) noexcept;
void close_ring(io_uring& ring) noexcept;

/// An io_uring instance, for the thread that made it.
class kernel_ring {
 public:
  /// Throws: `std::system_error` that names the cause and the cure.
  kernel_ring(unsigned entries, bool hosted);
  kernel_ring(kernel_ring&&) = delete;
  ~kernel_ring() { close_ring(ring_); }

  [[nodiscard]] int fd() const noexcept { return ring_.ring_fd; }

  /// False, with `errno` set, if a sandbox forbids it.
  [[nodiscard]] bool can_be_entered() const noexcept;

  /// A zeroed SQE. If the queue is full, it is handed to the kernel first.
  io_uring_sqe& next_sqe() noexcept;

  /// Takes back the SQE that was given last.
  void drop_last_sqe() noexcept { --ring_.sq.sqe_tail; }

  [[nodiscard]] bool has_unsubmitted() const noexcept { return io_uring_sq_ready(&ring_) != 0; }

  /// Whether there are SQEs to hand over, or the kernel holds back completions until it is entered.
  [[nodiscard]] bool needs_entering() const noexcept {
    return has_unsubmitted() ||
           (IO_URING_READ_ONCE(*ring_.sq.kflags) & (IORING_SQ_TASKRUN | IORING_SQ_CQ_OVERFLOW)) != 0;
  }
  [[nodiscard]] bool has_completions() const noexcept { return io_uring_cq_ready(&ring_) != 0; }

  void submit() noexcept { enter(0, 0, nullptr); }
  void submit_and_collect() noexcept;
  void submit_and_wait(nanoseconds timeout) noexcept;

  /// Passes each CQE that is there now to `handle`, and returns how many there were.
  template <class Handler>
  unsigned reap(Handler handle) noexcept {
    const unsigned count = io_uring_cq_ready(&ring_);
    for (unsigned left = count; left > 0; --left) {
      const io_uring_cqe& cqe = ring_.cq.cqes[*ring_.cq.khead & ring_.cq.ring_mask];
      handle(cqe.user_data, cqe.res, cqe.flags);
      io_uring_cq_advance(&ring_, 1);
    }
    return count;
  }

 private:
  void enter(unsigned flags, unsigned wait_for, const io_uring_getevents_arg* argument) noexcept;

  io_uring ring_{};
  unsigned enter_flags_ = 0;
  unsigned wait_flags_ = IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG;
};

}  // namespace gyre::detail
