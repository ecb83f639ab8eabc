#pragma once

#include <gyre/detail/executor/executor.hpp>
#include "os/blocking.hpp"

#include <atomic>
#include <cstdint>
#include <mutex>

namespace gyre::detail {

/// Keeps a loop's pending tasks within `max_pending_tasks`, and words and counts its refusals.
class admission {
 public:
  void reset(const executor& loop, std::size_t limit, bool wait_when_full) noexcept;

  /// Takes a place in the queue, waiting for one if that is the policy and this is a plain thread.
  /// Throws: `rejected_execution`.
  void take_place();
  void give_place_back() noexcept;

  /// Lets waiting threads see that the loop has shut down.
  void wake_waiters() noexcept;

  [[noreturn]] void refuse_after_shutdown();

  [[nodiscard]] std::uint64_t refusals() const noexcept { return refusals_.load(std::memory_order_relaxed); }

 private:
  bool try_take_place() noexcept;

  const executor* loop_ = nullptr;
  std::size_t limit_ = 0;
  bool wait_when_full_ = false;

  // Sequentially consistent: a waiter raises `waiters_` and then reads `taken_`, and the loop does the reverse.
  std::atomic<std::size_t> taken_{0};
  std::atomic<std::size_t> waiters_{0};
  std::atomic<std::uint64_t> refusals_{0};
  std::mutex mutex_;
  thread_condition room_;
};

}  // namespace gyre::detail
