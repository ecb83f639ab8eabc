#include <gyre/detail/base/spin_lock.hpp>

#include "os/blocking.hpp"

#include <chrono>

namespace gyre::detail {

void back_off(unsigned attempt) noexcept {
  constexpr unsigned spinning_attempts = 6;
  constexpr unsigned yielding_attempts = 64;
  if (attempt < spinning_attempts) {
    // That leaves the cache line with the other thread, which gets several operations done in a row.
    for (unsigned pause = 0; pause < (8U << attempt); ++pause) cpu_relax();
  } else if (attempt < yielding_attempts) {
    yield_thread();
  } else {
    pause_thread(std::chrono::microseconds(50));  // Lets a thread of lower priority run.
  }
}

void spin_lock::wait_and_lock() noexcept {
  unsigned attempt = 0;
  do {
    back_off(attempt++);
  } while (held_.load(std::memory_order_relaxed) || held_.exchange(true, std::memory_order_acquire));
}

}  // namespace gyre::detail
