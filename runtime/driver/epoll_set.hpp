#pragma once

#include "os/unique_fd.hpp"

#include <sys/epoll.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

namespace gyre::detail {

/// Takes over a descriptor that a driver has made. Throws: `std::system_error` that names the cause and the cure.
unique_fd driver_descriptor(int returned);

/// An epoll instance whose registrations are all edge-triggered.
class epoll_set {
 public:
  static constexpr std::size_t batch_size = 256;

  /// Throws: `std::system_error` that names the cause and the cure.
  epoll_set() : epoll_(driver_descriptor(epoll_create1(EPOLL_CLOEXEC))) {}

  [[nodiscard]] int fd() const noexcept { return epoll_.get(); }

  /// Registers `fd` or changes its events, and reports it afresh if it is ready. Gives 0 or an `errno`.
  int watch(int fd, std::uint32_t events, bool probably_watched) noexcept;
  void forget(int fd) noexcept;

  /// Registers one of the driver's own for reading. Throws: `std::system_error`.
  void watch_own(int fd);

  /// Fetches a batch of events, unless some are still to be taken, and says whether there are any.
  bool collect(bool wait_for_one) noexcept;
  [[nodiscard]] std::size_t collected() const noexcept { return collected_; }

  /// Gives the events that were collected. They last until the next `collect`.
  std::span<const epoll_event> take() noexcept { return std::span(events_).first(std::exchange(collected_, 0)); }

 private:
  unique_fd epoll_;
  std::size_t collected_ = 0;
  std::array<epoll_event, batch_size> events_{};
};

}  // namespace gyre::detail
