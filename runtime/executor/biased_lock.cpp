#include <gyre/detail/executor/biased_lock.hpp>

#include "os/blocking.hpp"
#include "os/process_fence.hpp"

#include <algorithm>

namespace gyre::detail {

void biased_lock::lock_slowly(const executor* here) noexcept {
  real_.lock();
  if (favourite_.load(std::memory_order_relaxed) != this) {
    favourite_.store(this, std::memory_order_relaxed);
    fence_all_threads();
    while (inside_.load(std::memory_order_acquire)) pause_thread(std::chrono::microseconds(1));
    run_needed_ = std::min(run_needed_, 1U << 30) * 2;
  }
  if (here != latest_) {
    latest_ = here;
    run_ = 0;
  } else if (++run_ == run_needed_ && here != nullptr && (once_favoured_ == nullptr || once_favoured_ == here) &&
             can_fence_all_threads()) {
    once_favoured_ = here;
    favourite_.store(here, std::memory_order_relaxed);
  }
}

}  // namespace gyre::detail
