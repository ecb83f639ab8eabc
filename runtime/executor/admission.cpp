#include "executor/admission.hpp"

#include <gyre/base/errors.hpp>
#include <gyre/base/log.hpp>

#include <fmt/core.h>

namespace gyre::detail {

void admission::reset(const executor& loop, std::size_t limit, bool wait_when_full) noexcept {
  loop_ = &loop;
  limit_ = limit;
  wait_when_full_ = wait_when_full;
  refusals_.store(0, std::memory_order_relaxed);
}

bool admission::try_take_place() noexcept {
  std::size_t taken = taken_.load();
  while (taken < limit_) {
    if (taken_.compare_exchange_weak(taken, taken + 1)) return true;
  }
  return false;
}

void admission::take_place() {
  if (try_take_place()) return;
  if (wait_when_full_ && executor::current() == nullptr && !loop_->owned_by_this_thread()) {
    bool placed = false;
    std::unique_lock lock(mutex_);
    ++waiters_;
    room_.wait(lock, [&] {
      placed = try_take_place();
      return placed || loop_->state() >= loop_state::shutdown;
    });
    --waiters_;
    if (placed) return;
  }
  if (loop_->state() >= loop_state::shutdown) refuse_after_shutdown();
  refusals_.fetch_add(1, std::memory_order_relaxed);
  throw rejected_execution(fmt::format("loop {} is full: max_pending_tasks is {}; submit less, or raise the limit",
                                       in_quotes(loop_->name()), limit_));
}

void admission::give_place_back() noexcept {
  --taken_;
  if (waiters_.load() == 0) return;
  const std::lock_guard lock(mutex_);
  room_.notify_one();
}

void admission::wake_waiters() noexcept {
  const std::lock_guard lock(mutex_);
  room_.notify_all();
}

void admission::refuse_after_shutdown() {
  refusals_.fetch_add(1, std::memory_order_relaxed);
  throw rejected_execution(fmt::format("loop {} has shut down and takes no more work", in_quotes(loop_->name())));
}

}  // namespace gyre::detail
