// A spin lock that becomes nearly free for a loop that has it to itself.
//
// A loop that takes the lock many times in a row becomes its favourite, and from then on only stores `inside_` and
// loads `favourite_`. Any other thread ends that: it takes the real lock, clears `favourite_`, fences all threads and
// waits for `inside_` to fall. Only one loop is ever favoured, so only one thread ever writes `inside_`. The run that
// it needs doubles each time, which bounds what the fences can cost.
#pragma once

#include <gyre/detail/base/spin_lock.hpp>
#include <gyre/detail/executor/executor.hpp>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace gyre::detail {

class biased_lock {
 public:
  class guard {
   public:
    /// `here` is the caller's loop, or null on a plain thread.
    guard(biased_lock& lock, const executor* here) noexcept : lock_(lock), favoured_(lock.enter_as_favourite(here)) {
      if (!favoured_) [[unlikely]] {
        lock.lock_slowly(here);
      }
    }
    explicit guard(biased_lock& lock) noexcept : guard(lock, executor::current()) {}
    guard(guard&&) = delete;
    ~guard() {
      if (favoured_) [[likely]] {
        lock_.inside_.store(false, std::memory_order_release);
      } else {
        lock_.real_.unlock();
      }
    }

   private:
    biased_lock& lock_;
    bool favoured_;
  };

  /// Holds the lock if the caller is its favourite, and otherwise does nothing. It makes no call either way.
  class favour {
   public:
    favour(biased_lock& lock, const executor* here) noexcept : held_(lock.enter_as_favourite(here) ? &lock : nullptr) {}
    favour(favour&&) = delete;
    ~favour() {
      if (held_ != nullptr) held_->inside_.store(false, std::memory_order_release);
    }

    explicit operator bool() const noexcept { return held_ != nullptr; }

   private:
    biased_lock* held_;
  };

 private:
  [[gnu::always_inline]] bool enter_as_favourite(const void* here) noexcept {
    if (favourite_.load(std::memory_order_relaxed) != here) [[unlikely]] {
      return false;
    }
    inside_.store(true, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);  // `fence_all_threads` does the rest.
    if (favourite_.load(std::memory_order_relaxed) == here) [[likely]] {
      return true;
    }
    inside_.store(false, std::memory_order_release);
    return false;
  }

  void lock_slowly(const executor* here) noexcept;

  std::atomic<const void*> favourite_{this};  ///< This lock's own address stands for nobody.
  std::atomic<bool> inside_{false};

  // Keeps what every thread reads first off the cache line that contenders write, which would then have to come twice.
  [[maybe_unused]] std::array<std::byte, 55> gap_{};

  spin_lock real_;  ///< Guards the rest.
  std::uint32_t run_ = 0;
  std::uint32_t run_needed_ = 1024;
  const executor* latest_ = nullptr;
  const executor* once_favoured_ = nullptr;
};

}  // namespace gyre::detail
