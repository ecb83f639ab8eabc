#pragma once

#include <cstdint>

namespace gyre {

/// How a loop waits, is woken, and does I/O.
enum class driver : std::uint8_t {
  automatic,       ///< io_uring where it is allowed, and otherwise epoll. `GYRE_DRIVER` overrides the choice.
  io_uring,        ///< Needs Linux 6.1.
  epoll,           ///< For older kernels, and for sandboxes that forbid io_uring.
  blocking_queue,  ///< No I/O: a home for code that blocks.
};

}  // namespace gyre
