#pragma once

#include <atomic>

namespace gyre::detail {

/// Tells the processor that this thread is waiting for another.
inline void cpu_relax() noexcept {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

/// Waits for another thread that should soon be done, for longer with each attempt from 0 on.
void back_off(unsigned attempt) noexcept;

/// A lock for sections of a few dozen instructions, at half the cost of `std::mutex`.
///
/// Unlocking is one store, so the thread that takes the lock next may destroy it. A waiter soon gives up its CPU, in
/// case the holder needs it.
class spin_lock {
 public:
  void lock() noexcept {
    if (held_.exchange(true, std::memory_order_acquire)) [[unlikely]] {
      wait_and_lock();
    }
  }
  void unlock() noexcept { held_.store(false, std::memory_order_release); }

 private:
  void wait_and_lock() noexcept;

  std::atomic<bool> held_{false};
};

/// `std::lock_guard` for a `spin_lock`, sparing public headers the cost of <mutex>.
class spin_guard {
 public:
  explicit spin_guard(spin_lock& lock) noexcept : lock_(lock) { lock_.lock(); }
  spin_guard(spin_guard&&) = delete;
  ~spin_guard() { lock_.unlock(); }

 private:
  spin_lock& lock_;
};

}  // namespace gyre::detail
