#include <gyre/detail/io/io_wait.hpp>

#include <gyre/base/errors.hpp>
#include <gyre/base/log.hpp>
#include "io/descriptor.hpp"
#include "loop/engine.hpp"

#include <fmt/core.h>
#include <liburing.h>
#include <poll.h>

#include <cerrno>
#include <stdexcept>

namespace gyre::detail {

void io_wait::require_io(waiter who) {
  if (engine::of(who.loop()).driver_kind() != driver::blocking_queue) return;
  throw std::logic_error(
      fmt::format("I/O on loop {}, whose driver is blocking_queue and does none; switch_to a loop "
                  "with another driver",
                  in_quotes(who.loop().name())));
}

bool io_wait::start(waiter who) {
  require_io(who);
  submit(who);
  return false;
}

void io_wait::submit(waiter who) noexcept {
  park(who);
  in_flight_ = true;
  hand_to_driver();
}

void io_wait::hand_to_driver() noexcept {
  io_driver& driver = engine::of(loop()).io();
  if (avoids_ring_) [[unlikely]] {
    return driver.submit_plainly(*this);
  }
  driver.submit(*this);
}

void io_wait::cancel() noexcept {
  interrupt();
  stop_ = stop::cancelled;
}

void io_wait::interrupt() noexcept {
  if (!in_flight_ || stop_ != stop::not_asked) return;
  stop_ = stop::interrupted;
  engine::of(loop()).io().cancel(*this);
}

// A ring answers EAGAIN where it cannot or must not wait, and ECANCELED where it cannot start a worker thread.
void io_wait::complete(int result, std::uint32_t /*flags*/) noexcept {
  const bool ring_gave_up = result == -EAGAIN || (result == -ECANCELED && stop_ == stop::not_asked);
  if ((ring_gave_up && !avoid_ring()) || result == -EINTR || needs_more(result)) return submit_again();
  conclude(result);
}

void io_wait::submit_again() noexcept {
  if (stop_ != stop::not_asked) return conclude(-ECANCELED);
  hand_to_driver();
}

void io_wait::conclude(int result) noexcept {
  result_ = result;
  in_flight_ = false;
  if (result == -ECANCELED && stop_ == stop::cancelled) mark_cancelled();
  on_finished();
  finish();
}

void io_wait::throw_error() const { throw_errno(-result_, action()); }

bool descriptor_wait::enter(waiter who) {
  require_io(who);
  const int failure = target_ ? target_->enter(*this, way_, who.loop()) : EBADF;
  return failure == 0 || !end_with(-failure);
}

bool descriptor_wait::start(waiter who) {
  if (!enter(who)) return true;
  if (target_->may_have_error_queue()) avoid_ring();
  submit(who);
  return false;
}

void descriptor_wait::cancel() noexcept {
  if (target_) silence_probe::note_cancelled_wait(target_->connection());
  io_wait::cancel();
}

void descriptor_wait::prepare(io_uring_sqe& sqe) noexcept { prepare_on(target_->fd(), sqe); }

void descriptor_wait::prepare_readiness(io_uring_sqe& sqe) const noexcept {
  io_uring_prep_poll_add(&sqe, target_->fd(), way_ == direction::reading ? POLLIN | POLLRDHUP : POLLOUT);
}

std::uint64_t descriptor_wait::file_identity() const noexcept { return target_->identity(); }

void descriptor_wait::on_finished() noexcept {
  if (raw_result() < 0) [[unlikely]] {
    // A datagram socket that is shut down for reading is always ready, and still has nothing to give.
    if (raw_result() == -EAGAIN && way_ == direction::reading) end_with(-ESHUTDOWN);
    // Whoever set IP_RECVERR may have done so through the native handle.
    if (raw_result() != -ECANCELED && target_->carries_datagrams()) target_->note_error_queue();
  }
  target_->leave(way_);
}

std::string descriptor_wait::action_of(const char* verb) const {
  return fmt::format("{} {}", verb, name_of(target_.get()));
}

void descriptor_wait::throw_error() const {
  const int failure = -raw_result();
  const char* reason = "";
  if (failure == EBADF && target_ && target_->fd_if_open() >= 0) {
    reason = "it is not open for that";
  } else if (failure == EBADF || failure == ECANCELED) {
    reason = "it has been closed";
  } else if (failure == ESHUTDOWN && way_ == direction::reading) {
    reason = "it has been shut down for reading";
  } else if (failure == EPIPE && target_ && target_->output_is_torn()) {
    reason = "an earlier write_all was interrupted, so the stream can only be closed";
  }
  throw_errno(failure, action(), reason, target_ ? target_->connection() : connection_id::none);
}

bool direct_wait::start(waiter who) {
  if (!enter(who)) return true;
  const int result = attempt(target()->fd());
  if (result == -EAGAIN) {
    submit(who);
    return false;
  }
  end_with(result);
  on_finished();
  return true;
}

// A poll for room alone is kept from the ring, where it may end early. This wait copes with that, and a ring is faster.
void direct_wait::prepare_on(int /*fd*/, io_uring_sqe& sqe) noexcept {
  prepare_readiness(sqe);
  sqe.poll_events |= POLLERR;
}

void direct_wait::complete(int result, std::uint32_t flags) noexcept {
  if (result < 0) return descriptor_wait::complete(result, flags);
  const int outcome = attempt(target()->fd());
  if (outcome != -EAGAIN) return conclude(outcome);
  if ((result & (POLLERR | POLLRDHUP)) != 0) avoid_ring();  // These last, so another poll would end at once too.
  submit_again();
}

}  // namespace gyre::detail
