#pragma once

#include <gyre/core/clock.hpp>
#include <gyre/core/list.hpp>
#include <gyre/driver/blocking_call.hpp>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <mutex>

namespace gyre::detail {

/// Threads for calls that block, up to a limit. Calls beyond it wait in order, and a thread that has had nothing to do
/// for a while ends.
///
/// While calls are waiting, one thread is always *searching*: it is awake, or about to be, and will look at the queue
/// before it does anything that can block. A searcher that takes a call wakes or starts the next one. So no call waits
/// behind one that blocks, and a flood of brief calls does not cost a wake-up each.
class blocking_pool {
 public:
  static blocking_pool& instance();

  /// Throws: `std::system_error` if there is no thread and none can be started. The call is then not queued.
  void submit(blocking_call& call);

  /// Takes a call back, unless it has started.
  bool withdraw(blocking_call& call) noexcept;

  void set_limits(std::size_t max_threads, std::chrono::nanoseconds keep_alive);

 private:
  /// True if the caller is to notify `called_`.
  bool ensure_searcher();
  bool pass_search_on() noexcept;
  void work() noexcept;
  bool sleep(std::unique_lock<std::mutex>& lock, instant retire_at) noexcept;
  bool await_call(std::unique_lock<std::mutex>& lock) noexcept;

  std::mutex mutex_;
  std::condition_variable called_;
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
