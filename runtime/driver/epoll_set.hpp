#pragma once

#include <gyre/core/clock.hpp>
#include "core/unique_fd.hpp"

#include <sys/epoll.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

namespace gyre::detail {

/// An epoll instance whose registrations are all edge-triggered, with a doorbell and an alarm.
///
/// The alarm is a timerfd. `epoll_wait` counts in milliseconds, and `epoll_pwait2` is missing before Linux 5.11 and
/// may be late by a thousandth of the wait.
class epoll_set {
 public:
  /// Throws: `std::system_error` that names the cause and the cure.
  epoll_set();

  [[nodiscard]] int fd() const noexcept { return epoll_.get(); }

  /// Registers `fd` or changes its events, and reports it afresh if it is ready. Gives 0 or an `errno`.
  int watch(int fd, std::uint32_t events, bool probably_watched) noexcept;
  void forget(int fd) noexcept;

  /// Ends the current `collect` or else the next. For any thread.
  void ring() const noexcept;

  /// Fetches events, waiting for at most `timeout`, unless some are still to be taken. Says whether there are any.
  bool collect(nanoseconds timeout) noexcept;

  [[nodiscard]] bool has_collected() const noexcept { return collected_ != 0; }

  /// Passes each collected event of a watched descriptor to `handle`.
  template <class Handler>
  void take(Handler handle) noexcept {
    for (const epoll_event& event : std::span(events_).first(std::exchange(collected_, 0))) {
      if (event.data.fd == alarm_.get()) {
        alarm_at_ = never;
      } else if (event.data.fd != doorbell_.get()) {
        handle(event.data.fd, event.events);
      }
    }
  }

 private:
  void set_alarm(instant due) noexcept;

  unique_fd epoll_;
  unique_fd doorbell_;
  unique_fd alarm_;
  instant alarm_at_ = never;
  std::size_t collected_ = 0;
  std::array<epoll_event, 256> events_{};
};

}  // namespace gyre::detail
