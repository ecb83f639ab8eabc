#include <gyre/io/io_wait.hpp>

#include <gyre/core/errors.hpp>
#include <gyre/core/log.hpp>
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
  engine::of(loop()).io().submit(*this);
}

void io_wait::cancel() noexcept {
  cancel_requested_ = true;
  interrupt();
}

void io_wait::interrupt() noexcept {
  if (in_flight_ && !std::exchange(interrupted_, true)) engine::of(loop()).io().cancel(*this);
}

void io_wait::complete(int result, std::uint32_t /*flags*/) noexcept {
  if (result == -EINTR || needs_more(result)) {
    if (!interrupted_) return engine::of(loop()).io().submit(*this);
    result = -ECANCELED;
  }
  result_ = result;
  in_flight_ = false;
  if (result == -ECANCELED && cancel_requested_) mark_cancelled();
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
  submit(who);
  return false;
}

void descriptor_wait::prepare(io_uring_sqe& sqe) noexcept {
  if (awaiting_readiness_) return prepare_readiness(sqe);
  prepare_on(target_->fd(), sqe);
}

void descriptor_wait::prepare_readiness(io_uring_sqe& sqe) const noexcept {
  io_uring_prep_poll_add(&sqe, target_->fd(), way_ == direction::reading ? POLLIN | POLLRDHUP : POLLOUT);
}

void descriptor_wait::note_readiness(int events) noexcept {
  input_shut_down_ = way_ == direction::reading && events > 0 && (events & POLLRDHUP) != 0;
}

// A datagram socket that is shut down for reading is always ready, and still answers EAGAIN.
void descriptor_wait::complete(int result, std::uint32_t flags) noexcept {
  if (awaiting_readiness_) note_readiness(result);
  io_wait::complete(result == -EAGAIN && input_shut_down_ ? -ESHUTDOWN : result, flags);
}

// For some kinds of non-blocking file, some kernels answer EAGAIN where they could wait.
bool descriptor_wait::needs_more(int result) noexcept {
  if (std::exchange(awaiting_readiness_, false)) return result >= 0;
  awaiting_readiness_ = result == -EAGAIN;
  return awaiting_readiness_ || advance(result);
}

std::uint64_t descriptor_wait::file_identity() const noexcept { return target_->identity(); }

void descriptor_wait::on_finished() noexcept { target_->leave(way_); }

std::string descriptor_wait::action_of(const char* verb) const {
  return fmt::format("{} {}", verb, name_of(target_.get()));
}

void descriptor_wait::throw_error() const {
  const int failure = -raw_result();
  if (failure == EBADF && target_ && target_->fd_if_open() >= 0)
    throw_errno(failure, action(), "it is not open for that");
  if (failure == EBADF || failure == ECANCELED) throw_errno(failure, action(), "it has been closed");
  if (failure == ESHUTDOWN && way_ == direction::reading)
    throw_errno(failure, action(), "it has been shut down for reading");
  if (failure == EPIPE && target_ && target_->output_is_torn()) {
    throw_errno(failure, action(), "an earlier write_all was interrupted, so the stream can only be closed");
  }
  io_wait::throw_error();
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

void direct_wait::prepare_on(int /*fd*/, io_uring_sqe& sqe) noexcept { prepare_readiness(sqe); }

bool direct_wait::needs_more(int result) noexcept { return result == -EAGAIN; }

void direct_wait::complete(int result, std::uint32_t flags) noexcept {
  note_readiness(result);
  descriptor_wait::complete(result < 0 ? result : attempt(target()->fd()), flags);
}

}  // namespace gyre::detail
