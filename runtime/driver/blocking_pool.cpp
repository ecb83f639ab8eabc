#include "driver/blocking_pool.hpp"

#include "core/immortal.hpp"
#include "core/real_time.hpp"
#include "core/spin_policy.hpp"
#include "core/threads.hpp"

namespace gyre::detail {

blocking_pool& blocking_pool::instance() { return immortal<blocking_pool>(); }

void blocking_pool::submit(blocking_call& call) {
  std::unique_lock lock(mutex_);
  if (waiting_calls_ >= free_threads_ && threads_ < max_threads_) add_thread();
  calls_.push_back(call);
  const bool spinner_takes_it = ++waiting_calls_ == 1 && one_is_spinning_;
  lock.unlock();
  if (!spinner_takes_it) called_.notify_one();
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
  called_.notify_all();
  while (waiting_calls_ > free_threads_ && threads_ < max_threads_ && add_thread()) {
  }
}

bool blocking_pool::add_thread() {
  try {
    start_thread("gyre-offload", [this] { work(); }).detach();
  } catch (const std::system_error&) {
    if (threads_ == 0) throw;
    return false;  // The threads that there are will get to the call.
  }
  ++threads_;
  ++free_threads_;
  return true;
}

void blocking_pool::work() noexcept {
  cpu_set::of_process().apply();  // The loop that started this thread may be pinned.
  std::unique_lock lock(mutex_);
  while (await_call(lock)) {
    blocking_call& call = calls_.pop_front();
    --waiting_calls_;
    --free_threads_;
    lock.unlock();
    call.run_blocking();
    lock.lock();
    ++free_threads_;
    lock.unlock();
    call.report();
    lock.lock();
  }
  --free_threads_;
  --threads_;
  if (!calls_.empty()) called_.notify_one();
}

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
  const instant free_since = real_now();
  while (calls_.empty() && threads_ <= max_threads_) {
    const instant retire_at = after(free_since, keep_alive_);
    if (real_now() >= retire_at) return false;
    called_.wait_until(lock, as_steady(retire_at));
  }
  return threads_ <= max_threads_;
}

}  // namespace gyre::detail
