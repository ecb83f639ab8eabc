#include <gyre/sync/semaphore.hpp>

#include <algorithm>
#include <limits>

namespace gyre::detail {

bool permit_pool::take_if_first(std::size_t count) noexcept {
  if (!waiters_.empty() || free_ < count) return false;
  free_ -= count;
  return true;
}

bool permit_pool::try_take(std::size_t count) noexcept {
  const biased_lock::guard guard(lock);
  return take_if_first(count);
}

void permit_pool::give(std::size_t count) noexcept {
  wake_list woken;
  const biased_lock::guard guard(lock);
  free_ += std::min(count, std::numeric_limits<std::size_t>::max() - free_);
  while (!waiters_.empty() && waiters_.front().count_ <= free_) {
    free_ -= waiters_.front().count_;
    woken.add(waiters_.pop_front());
  }
}

std::size_t permit_pool::available() noexcept {
  const biased_lock::guard guard(lock);
  return free_;
}

bool acquire_wait::start(waiter who) noexcept {
  const biased_lock::guard guard(pool_->lock, who.loop_if_any());
  if (pool_->take_if_first(count_)) return true;
  join(pool_->waiters_, *pool_, who);
  return false;
}

}  // namespace gyre::detail
