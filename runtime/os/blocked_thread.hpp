#pragma once

#include "base/real_time.hpp"
#include "os/blocking.hpp"
#include "os/spin_policy.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>

namespace gyre::detail {

/// Lets a plain thread sleep until another calls `unblock`, once.
class blocked_thread {
 public:
  /// Spins for at most `limit`, if that has lately paid off for this thread. Says whether it happened.
  template <class Condition>
  static bool spin_until(nanoseconds limit, Condition happened) {
    static constinit thread_local spin_policy spinning;
    return spinning.spin_until(std::min<nanoseconds>(spin_policy::default_length, limit), happened);
  }

  /// Only a hint, for spinning on: `wait_until` must return true before this object is destroyed.
  [[nodiscard]] bool seems_unblocked() const noexcept { return unblocked_.load(std::memory_order_relaxed); }

  bool wait_until(instant deadline) {
    std::unique_lock lock(mutex_);
    return woken_.wait_until(lock, as_steady(deadline), [this] { return seems_unblocked(); });
  }

  void unblock() noexcept {
    const std::lock_guard lock(mutex_);  // Held while notifying, because the woken thread destroys this object.
    woken_.notify_one();
    unblocked_.store(true, std::memory_order_relaxed);
  }

 private:
  std::mutex mutex_;
  thread_condition woken_;
  std::atomic<bool> unblocked_{false};
};

}  // namespace gyre::detail
