#pragma once

#include <gyre/base/clock.hpp>
#include <gyre/detail/executor/executor.hpp>

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

namespace gyre::detail {

/// The clock of all loops with `virtual_time`. It starts at zero, and moves only when they all sleep.
///
/// Each loop reports the number of the sleep that it is entering. If every loop is then found still in the sleep that
/// it reported, all were asleep when the check began, so no work was on its way between them. One loop is woken at a
/// time, which makes the order of ties the same in every run.
class virtual_clock {
 public:
  /// The clock that such loops share now, or a new one if there are none.
  static std::shared_ptr<virtual_clock> shared();

  [[nodiscard]] const std::atomic<instant>& now() const noexcept { return now_; }

  void join(executor& loop);
  void leave(const executor& loop) noexcept;
  void report_sleep(const executor& loop, std::uint64_t sleep, instant deadline) noexcept;

  /// Keeps the clock still while something that is not a loop works for one.
  void hold() noexcept;
  void release() noexcept;

 private:
  struct member {
    executor* loop;
    std::uint64_t sleep;
    instant deadline;
  };

  void jump_if_idle() noexcept;

  std::atomic<instant> now_{instant()};
  std::mutex mutex_;
  std::vector<member> members_;
  std::size_t holds_ = 0;
};

}  // namespace gyre::detail
