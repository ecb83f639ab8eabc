#pragma once

#include <gyre/driver/driver.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>

namespace gyre {

/// What a queue that has reached `max_pending_tasks` does with more work.
enum class when_full : std::uint8_t {
  reject,  ///< Throws `rejected_execution`.
  wait,    ///< A plain thread waits for room. A loop's thread never blocks, so it is still refused.
};

/// The settings of a loop, or of each loop of a group. A value out of range makes the constructor throw
/// `std::invalid_argument`.
struct loop_options {
  /// Names the loop and its thread. A group adds `-0`, `-1` and so on.
  std::string name = "gyre";

  /// How the loop waits and does I/O.
  gyre::driver driver = gyre::driver::automatic;

  /// The share of a busy loop's time, in percent, that goes to I/O rather than to tasks. From 1 to 100.
  int io_ratio = 50;

  /// The most submitted work that may be waiting to start. Continuations and timers do not count.
  std::size_t max_pending_tasks = std::numeric_limits<std::size_t>::max();

  /// How long a loop with nothing to do may spin before it sleeps. Zero turns spinning off.
  std::chrono::nanoseconds spin = std::chrono::microseconds(50);

  /// A task that holds the loop for longer is reported in the log. Zero turns the reports off.
  std::chrono::nanoseconds stall_threshold = std::chrono::milliseconds(500);

  /// For tests: the loop's clock stands still, and jumps to the next deadline when all loops with this option are idle.
  bool virtual_time = false;

  /// What happens to work beyond `max_pending_tasks`.
  gyre::when_full when_full = gyre::when_full::reject;

  /// Keeps each loop on one CPU. A group's loops take the usable CPUs in turn; a single loop takes the first.
  bool pin_to_cpu = false;

  /// Adds the thread's native stack to a stall report. It is taken in a handler of `SIGURG`, so a system call that the
  /// task is blocked in may return `EINTR`.
  bool stall_backtrace = false;

  /// The size of the io_uring's submission queue, from 1 to 4096. It does not limit the operations in flight.
  unsigned ring_entries = 256;
};

}  // namespace gyre
