#pragma once

#include <gyre/base/clock.hpp>
#include <gyre/detail/base/list.hpp>
#include <gyre/detail/driver/blocking_call.hpp>

#include "os/blocking.hpp"
#include "os/threads.hpp"

#include <atomic>
#include <chrono>
#include <cstddef>
#include <mutex>

namespace gyre::detail {

/// Threads for calls that block. One is added whenever a call finds none free, up to a limit, and one that has had
/// nothing to do for a while ends. Calls beyond the limit, or for which no thread can be started, wait in order.
///
/// A free thread is asleep or *searching*: awake, or about to be, and sure to look at the queue before it blocks. A
/// sleeper is woken only if nobody is searching, and a searcher that takes a call then wakes the next. So no call waits
/// while threads sleep, and a flood of brief calls does not cost a wake-up each.
class blocking_pool {
 public:
  static blocking_pool& of(blocking_work kind);

  blocking_pool(const char* thread_name, runs_code_of whom) noexcept : thread_name_(thread_name), whom_(whom) {}

  /// Throws: `std::system_error` if there is no thread and none can be started. The call is then not queued.
  void submit(blocking_call& call);

  /// Takes a call back, unless it has started.
  bool withdraw(blocking_call& call) noexcept;

  void set_limits(std::size_t max_threads, std::chrono::nanoseconds keep_alive);

 private:
  bool add_thread();
  /// Makes sure that some thread searches, if calls wait. True if the caller is to notify `called_`.
  bool ensure_searcher() noexcept;
  void work() noexcept;
  bool sleep(std::unique_lock<std::mutex>& lock, instant retire_at) noexcept;
  bool await_call(std::unique_lock<std::mutex>& lock) noexcept;

  const char* thread_name_;
  runs_code_of whom_;

  std::mutex mutex_;
  thread_condition called_;
  list<blocking_call> calls_;
  std::atomic<std::size_t> waiting_calls_{0};  ///< Changed under the mutex; a spinning thread looks without it.
  std::size_t threads_ = 0;
  std::atomic<std::size_t> searchers_{0};  ///< Falls only under the mutex. A rise that is missed costs a wake-up.
  std::size_t sleepers_ = 0;               ///< Not counting those that have been told to search.
  std::size_t wake_ups_ = 0;               ///< So many of the sleeping threads have been told.
  bool one_is_spinning_ = false;
  std::size_t max_threads_ = 64;
  std::chrono::nanoseconds keep_alive_ = std::chrono::seconds(10);
};

}  // namespace gyre::detail
