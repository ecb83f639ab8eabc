#include "driver/blocking_pool.hpp"

#include "base/immortal.hpp"
#include "base/real_time.hpp"
#include "os/spin_policy.hpp"

#include <array>

namespace gyre::detail {

blocking_pool& blocking_pool::of(blocking_work kind) {
  struct pools {
    std::array<blocking_pool, 3> by_kind{{{"gyre-offload", runs_code_of::users},
                                          {"gyre-files", runs_code_of::gyre},
                                          {"gyre-lookups", runs_code_of::gyre}}};
  };
  return immortal<pools>().by_kind[static_cast<std::size_t>(kind)];
}

void blocking_pool::submit(blocking_call& call) {
  std::unique_lock lock(mutex_);
  if (waiting_calls_ >= searchers_ + sleepers_) add_thread();
  calls_.push_back(call);
  ++waiting_calls_;
  const bool must_wake = ensure_searcher();
  lock.unlock();
  if (must_wake) called_.notify_one();
}

bool blocking_pool::withdraw(blocking_call& call) noexcept {
  const std::lock_guard lock(mutex_);
  if (!call.linked()) return false;
  call.unlink();
  --waiting_calls_;
  return true;
}

void blocking_pool::set_limits(std::size_t max_threads, std::chrono::nanoseconds keep_alive) {
  const std::lock_guard lock(mutex_);
  max_threads_ = max_threads;
  keep_alive_ = keep_alive;
  while (waiting_calls_ > searchers_ + sleepers_ && add_thread()) {
  }
  called_.notify_all();
}

bool blocking_pool::add_thread() {
  if (threads_ >= max_threads_) return false;
  try {
    start_detached_thread(thread_name_, whom_, [this] { work(); });
  } catch (...) {
    if (threads_ == 0) throw;
    return false;  // The threads that there are will get to the call.
  }
  ++threads_;
  ++searchers_;
  return true;
}

bool blocking_pool::ensure_searcher() noexcept {
  if (calls_.empty() || searchers_ != 0 || sleepers_ == 0) return false;
  --sleepers_;
  ++wake_ups_;
  ++searchers_;
  return true;
}

void blocking_pool::work() noexcept {
  std::unique_lock lock(mutex_);
  while (await_call(lock)) {
    blocking_call& call = calls_.pop_front();
    --waiting_calls_;
    --searchers_;
    const bool must_wake = ensure_searcher();
    lock.unlock();
    if (must_wake) called_.notify_one();
    call.run_blocking();
    ++searchers_;
    call.report();
    lock.lock();
  }
  --searchers_;
  --threads_;
  if (ensure_searcher()) called_.notify_one();
}

// False if the thread is to end.
bool blocking_pool::await_call(std::unique_lock<std::mutex>& lock) noexcept {
  if (calls_.empty() && !one_is_spinning_) {
    static constinit thread_local spin_policy spinning;
    one_is_spinning_ = true;
    lock.unlock();
    spinning.spin_until(spin_policy::default_length,
                        [&] { return waiting_calls_.load(std::memory_order_relaxed) != 0 && lock.try_lock(); });
    if (!lock.owns_lock()) lock.lock();
    one_is_spinning_ = false;
  }
  const instant free_since = calls_.empty() ? real_now() : never;
  while (calls_.empty() && threads_ <= max_threads_) {
    if (!sleep(lock, after(free_since, keep_alive_))) return false;
  }
  return threads_ <= max_threads_;
}

// False if it is time to retire. However it wakes, the thread is a searcher again.
bool blocking_pool::sleep(std::unique_lock<std::mutex>& lock, instant retire_at) noexcept {
  if (real_now() >= retire_at) return false;
  --searchers_;
  ++sleepers_;
  called_.wait_until(lock, as_steady(retire_at));
  if (wake_ups_ != 0) {
    --wake_ups_;
  } else {
    --sleepers_;
    ++searchers_;
  }
  return true;
}

}  // namespace gyre::detail
