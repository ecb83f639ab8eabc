// An operation's address is its `user_data`. Zero marks completions that need no answer: rings and cancel requests.
//
// Requests that a ring gets wrong go to a `plain_requests`, whose epoll instance the ring polls while any is parked.
// On a hosted loop it is the other way round: the host watches that instance, and the instance watches the ring.
//
// An address can be reused as soon as its operation has completed, even with a cancel request for it still queued: the
// kernel takes SQEs in order, so that request is over before the next operation at the address begins.

#include "driver/doorbell.hpp"
#include "driver/io_driver.hpp"
#include "driver/kernel_ring.hpp"
#include "driver/plain_requests.hpp"
#include "driver/spare_rings.hpp"
#include "driver/system_calls.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <bit>
#include <thread>

namespace gyre::detail {
namespace {

class uring_driver final : public io_driver {
 public:
  explicit uring_driver(const driver_settings& settings)
      : settings_(settings), owned_ring_(spare_or_new_ring(settings)), doorbell_(ring_.fd()), plain_(*this, settings) {
    ring_.submit_and_collect();  // Clears the doorbell's trial ring.
    reap();
    if (settings.hosted) plain_.kernel().watch_own(ring_.fd());
  }

  ~uring_driver() override {
    if (!settings_.borrows_thread) return;
    if (polling_plain_) io_uring_prep_cancel64(&ring_.next_sqe(), plain_events, 0);
    while (polling_plain_ || ring_.needs_entering()) {
      ring_.submit_and_collect();
      reap();
    }
    keep_as_spare(std::move(owned_ring_), settings_);
  }

  [[nodiscard]] driver kind() const noexcept override { return driver::io_uring; }

  void submit(operation& request) noexcept override {
    io_uring_sqe& sqe = ring_.next_sqe();
    request.prepare(sqe);
    if (is_better_done_plainly(sqe, settings_.hosted)) [[unlikely]] {
      ring_.drop_last_sqe();
      return plain_.submit(request);
    }
    // To wait for room after the peer has finished sending, a ring takes a worker thread. So Gyre's own sends do not
    // wait here, and come back through `submit_plainly`.
    const bool sends = sqe.opcode == IORING_OP_SEND || sqe.opcode == IORING_OP_SENDMSG;
    if (sends && request.file_identity() != 0) sqe.msg_flags |= MSG_DONTWAIT;
    io_uring_sqe_set_data(&sqe, &request);
    in_flight_.add();
  }

  void submit_plainly(operation& request) noexcept override { plain_.submit(request); }

  void cancel(operation& request) noexcept override {
    if (plain_.empty() || !plain_.cancel(request)) io_uring_prep_cancel(&ring_.next_sqe(), &request, 0);
  }

  bool has_events() noexcept override {
    return more_to_collect_ || ring_.has_completions() || ring_.needs_entering() || has_plain_work();
  }

  bool poll() noexcept override {
    if (settings_.hosted && plain_.has_watched()) plain_.kernel().collect(false);
    const bool any_on_ring = poll_ring();
    return carry_out_plain_work() || any_on_ring;
  }

  void wait(nanoseconds timeout) noexcept override {
    if (settings_.hosted) {
      if (!has_events()) wait_as_a_host_would(timeout);
      poll();
    } else if (must_poll_plain() || !plain_.allows_sleep()) {
      poll();
    } else {
      ring_.submit_and_wait(timeout);
      reap_collected();
      carry_out_plain_work();
    }
  }

  // A request may be submitted again as it completes, and peers that keep sending must not prolong this for ever.
  void collect_all() noexcept override {
    if (in_flight_.get() == 0) return;
    for (std::uint64_t harvests = 2 + 2 * in_flight_.get() / full_harvest; harvests != 0; --harvests) {
      ring_.submit_and_collect();
      if (reap_collected() == 0) break;
    }
    plain_.collect_all();
    carry_out_plain_work();
  }

  void ring() noexcept override {
    if (std::this_thread::get_id() != owner_) return doorbell_.ring();
    // Only a hosted loop is asleep while its own thread runs.
    io_uring_prep_nop(&ring_.next_sqe());
    while (ring_.has_unsubmitted()) ring_.submit();
  }

  [[nodiscard]] int native_handle() const noexcept override { return plain_.fd(); }

 private:
  /// The `user_data` of the poll on the epoll instance.
  static constexpr std::uintptr_t plain_events = 1;

  static constexpr std::chrono::hours longest_wait{24};

  // Newer kernels finish only about twenty requests each time they are entered, and do not flag the rest. So a full
  // harvest calls for another, and a busy loop looks now and then regardless.
  static constexpr unsigned full_harvest = 16;
  static constexpr unsigned max_polls_without_collecting = 16;

  // Requests that end as they are submitted, as most sends do, get a few turns before those that waited are finished.
  // A read then finds more bytes at once, which saves work all through the network stack.
  static constexpr unsigned max_polls_that_only_submit = 4;

  bool poll_ring() noexcept {
    if (in_flight_.get() != 0) ++polls_since_collecting_;
    const bool needed = more_to_collect_ || ring_.needs_entering();
    if (ring_.has_unsubmitted() && polls_since_collecting_ < max_polls_that_only_submit) {
      ring_.submit();
    } else if (needed || polls_since_collecting_ >= max_polls_without_collecting) {
      ring_.submit_and_collect();
      return reap_collected() != 0 || needed;
    }
    return reap() != 0 || needed;
  }

  void wait_as_a_host_would(nanoseconds timeout) const noexcept {
    pollfd watched{.fd = native_handle(), .events = POLLIN, .revents = 0};
    const auto milliseconds =
        std::chrono::ceil<std::chrono::milliseconds>(std::min<nanoseconds>(timeout, longest_wait));
    ::poll(&watched, 1, static_cast<int>(milliseconds.count()));
  }

  [[nodiscard]] bool must_poll_plain() const noexcept {
    return plain_.any_parked() && !polling_plain_ && !settings_.hosted;
  }

  [[nodiscard]] bool has_plain_work() const noexcept { return plain_.has_queued() || must_poll_plain(); }

  bool carry_out_plain_work() noexcept {
    if (!has_plain_work()) return false;
    plain_.carry_out();
    if (must_poll_plain()) {
      polling_plain_ = true;
      io_uring_sqe& sqe = ring_.next_sqe();
      io_uring_prep_poll_add(&sqe, plain_.fd(), POLLIN);
      io_uring_sqe_set_data64(&sqe, plain_events);
    }
    return true;
  }

  unsigned reap() noexcept {
    return ring_.reap([this](std::uintptr_t user_data, int result, std::uint32_t flags) {
      if (user_data > plain_events) [[likely]] {
        in_flight_.subtract();
        std::bit_cast<operation*>(user_data)->complete(result, flags);
      } else if (user_data == plain_events) {
        polling_plain_ = false;
        plain_.kernel().collect(false);
      }
    });
  }

  unsigned reap_collected() noexcept {
    const unsigned count = reap();
    polls_since_collecting_ = 0;
    more_to_collect_ = count >= full_harvest;
    return count;
  }

  const driver_settings settings_;
  std::unique_ptr<kernel_ring> owned_ring_;
  kernel_ring& ring_ = *owned_ring_;
  doorbell doorbell_;
  plain_requests plain_;
  const std::thread::id owner_ = std::this_thread::get_id();
  counter& in_flight_ = settings_.in_flight;
  bool polling_plain_ = false;
  unsigned polls_since_collecting_ = 0;
  bool more_to_collect_ = false;
};

}  // namespace

std::unique_ptr<io_driver> make_uring_driver(const driver_settings& settings) {
  return std::make_unique<uring_driver>(settings);
}

}  // namespace gyre::detail
