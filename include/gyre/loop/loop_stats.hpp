#pragma once

#include <chrono>
#include <cstdint>

namespace gyre {

/// A loop's counters, or the sums of a group's. Each is read on its own, so they need not add up exactly.
struct loop_stats {
  std::uint64_t tasks_run = 0;               ///< Callables run, and times that a coroutine was started or resumed.
  std::uint64_t tasks_live = 0;              ///< Strands that are on the loop now.
  std::uint64_t tasks_pending = 0;           ///< Work that is queued.
  std::uint64_t timers = 0;                  ///< Timers that are armed.
  std::uint64_t operations_in_flight = 0;    ///< I/O that has not completed.
  std::uint64_t rings_sent = 0;              ///< Times that the loop had to be woken for work.
  std::uint64_t rings_skipped = 0;           ///< Work from other threads that needed no wake-up.
  std::uint64_t sleeps = 0;                  ///< Times that the loop went to sleep.
  std::uint64_t stalls = 0;                  ///< Times that one task held the loop past `stall_threshold`.
  std::uint64_t refusals = 0;                ///< Times that `rejected_execution` was thrown.
  std::chrono::nanoseconds time_busy{};      ///< Spent on tasks, timers and I/O.
  std::chrono::nanoseconds time_spinning{};  ///< Spent spinning for work.
  std::chrono::nanoseconds time_idle{};      ///< Spent asleep.

  /// Adds each of the counters.
  loop_stats& operator+=(const loop_stats& other) noexcept;
};

}  // namespace gyre
