// An operation's address is its `user_data`. Zero marks completions that need no answer: rings and cancel requests.
//
// An address can be reused as soon as its operation has completed, even with a cancel request for it still queued: the
// kernel takes SQEs in order, so that request is over before the next operation at the address begins.

#include "driver/doorbell.hpp"
#include "driver/io_driver.hpp"
#include "driver/kernel_ring.hpp"
#include "driver/room_polls.hpp"

#include <poll.h>

#include <bit>
#include <thread>

namespace gyre::detail {
namespace {

class uring_driver final : public io_driver {
 public:
  explicit uring_driver(const driver_settings& settings)
      : ring_(settings.ring_entries, settings.hosted), doorbell_(ring_.fd()), in_flight_(settings.in_flight) {
    ring_.submit_and_collect();  // Clears the doorbell's trial ring.
    reap();
  }

  [[nodiscard]] driver kind() const noexcept override { return driver::io_uring; }

  void submit(operation& request) noexcept override {
    io_uring_sqe& sqe = ring_.next_sqe();
    request.prepare(sqe);
    io_uring_sqe_set_data(&sqe, &request);
    room_polls_.track_if_needed(request, sqe);
    in_flight_.add();
  }

  void cancel(operation& request) noexcept override {
    room_polls_.note_cancel(request);
    io_uring_prep_cancel(&ring_.next_sqe(), &request, 0);
  }

  bool has_events() noexcept override { return more_to_collect_ || ring_.has_completions() || ring_.needs_entering(); }

  bool poll() noexcept override {
    if (in_flight_.get() != 0) ++polls_since_collecting_;
    const bool needed = more_to_collect_ || ring_.needs_entering();
    if (ring_.has_unsubmitted() && polls_since_collecting_ < max_polls_that_only_submit) {
      ring_.submit();
    } else if (needed || polls_since_collecting_ >= max_polls_without_collecting) {
      ring_.submit_and_collect();
      return reap_collected() || needed;
    }
    return reap() != 0 || needed;
  }

  void wait(nanoseconds timeout) noexcept override {
    ring_.submit_and_wait(timeout);
    reap_collected();
  }

  void ring() noexcept override {
    if (std::this_thread::get_id() != owner_) return doorbell_.ring();
    // Only a hosted loop is asleep while its own thread runs.
    io_uring_prep_nop(&ring_.next_sqe());
    while (ring_.has_unsubmitted()) ring_.submit();
  }

  [[nodiscard]] int native_handle() const noexcept override { return ring_.fd(); }

 private:
  // Newer kernels finish only about twenty requests each time they are entered, and do not flag the rest. So a full
  // harvest calls for another, and a busy loop looks now and then regardless.
  static constexpr unsigned full_harvest = 16;
  static constexpr unsigned max_polls_without_collecting = 16;

  // Requests that end as they are submitted, as most sends do, get a few turns before those that waited are finished.
  // A read then finds more bytes at once, which saves work all through the network stack.
  static constexpr unsigned max_polls_that_only_submit = 4;

  void complete(operation& request, int result, std::uint32_t flags) noexcept {
    if (const int watcher = request.linked() ? room_polls_.on_completion(request, result) : -1; watcher >= 0) {
      io_uring_sqe& sqe = ring_.next_sqe();
      io_uring_prep_poll_add(&sqe, watcher, POLLIN);
      return io_uring_sqe_set_data(&sqe, &request);
    }
    in_flight_.subtract();
    request.complete(result, flags);
  }

  unsigned reap() noexcept {
    return ring_.reap([this](std::uintptr_t user_data, int result, std::uint32_t flags) {
      if (user_data != 0) complete(*std::bit_cast<operation*>(user_data), result, flags);
    });
  }

  bool reap_collected() noexcept {
    const unsigned count = reap();
    polls_since_collecting_ = 0;
    more_to_collect_ = count >= full_harvest;
    return count != 0;
  }

  kernel_ring ring_;
  doorbell doorbell_;
  room_polls room_polls_;
  const std::thread::id owner_ = std::this_thread::get_id();
  counter& in_flight_;
  unsigned polls_since_collecting_ = 0;
  bool more_to_collect_ = false;
};

}  // namespace

std::unique_ptr<io_driver> make_uring_driver(const driver_settings& settings) {
  return std::make_unique<uring_driver>(settings);
}

}  // namespace gyre::detail
