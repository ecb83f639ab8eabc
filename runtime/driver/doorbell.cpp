#include "driver/doorbell.hpp"

#include <gyre/base/errors.hpp>
#include <gyre/base/log.hpp>
#include "base/immortal.hpp"
#include "driver/kernel_ring.hpp"
#include "os/blocking.hpp"

#include <liburing.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <mutex>
#include <utility>

namespace gyre::detail {
namespace {

constexpr unsigned register_send_msg_ring = 31;  // IORING_REGISTER_SEND_MSG_RING, which older headers lack.

bool ring_directly(int target) noexcept {
  io_uring_sqe sqe{};
  io_uring_prep_msg_ring(&sqe, target, 0, 0, 0);
  return syscall(SYS_io_uring_register, -1, register_send_msg_ring, &sqe, 1) == 0;
}

class courier_ring {
 public:
  courier_ring() {
    // A forked child must not write to its parent's ring.
    pthread_atfork([] { immortal<courier_ring>().mutex_.lock(); }, [] { immortal<courier_ring>().mutex_.unlock(); },
                   [] {
                     auto& self = immortal<courier_ring>();
                     if (std::exchange(self.open_, false)) close_ring(self.ring_);
                     self.mutex_.unlock();
                   });
  }

  /// Returns 0 or an `errno`.
  int send(int target) noexcept {
    const std::lock_guard lock(mutex_);
    if (!open_) {
      if (const int failure = open_ring(2, ring_); failure < 0) return -failure;
      open_ = true;
    }
    io_uring_prep_msg_ring(io_uring_get_sqe(&ring_), target, 0, 0, 0);

    // A send that is still under way would be cancelled if this thread ended, so wait for it.
    io_uring_cqe* cqe = nullptr;
    while (io_uring_peek_cqe(&ring_, &cqe) != 0) {
      const int result = io_uring_submit_and_wait(&ring_, 1);
      if (result < 0 && result != -EINTR) {
        close_ring(ring_);
        open_ = false;
        return -result;
      }
    }
    const int failure = std::max(-cqe->res, 0);
    io_uring_cqe_seen(&ring_, cqe);
    return failure;
  }

 private:
  std::mutex mutex_;
  io_uring ring_{};
  bool open_ = false;
};

}  // namespace

doorbell::doorbell(int ring_fd) : ring_fd_(ring_fd), direct_(ring_directly(ring_fd)) {
  if (direct_) return;
  if (const int failure = immortal<courier_ring>().send(ring_fd)) throw_errno(failure, "io_uring message ring");
}

void doorbell::ring() const noexcept {
  constexpr int attempts_before_logging = 1000;
  for (int attempt = 1; !(direct_ && ring_directly(ring_fd_)) && immortal<courier_ring>().send(ring_fd_) != 0;
       attempt = std::min(attempt, attempts_before_logging) + 1) {
    if (attempt == attempts_before_logging)
      log("cannot wake a loop: the kernel refuses io_uring messages; still trying");
    pause_thread(std::chrono::milliseconds(1));
  }
}

}  // namespace gyre::detail
