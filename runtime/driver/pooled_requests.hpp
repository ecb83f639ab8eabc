#pragma once

#include <gyre/detail/base/spin_lock.hpp>
#include <gyre/detail/driver/blocking_call.hpp>
#include <gyre/detail/driver/operation.hpp>
#include "driver/io_driver.hpp"

#include <liburing.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <memory_resource>
#include <unordered_map>

namespace gyre::detail {

/// The requests of one loop that are with the blocking pool for files. For the loop's thread.
class pooled_requests {
 public:
  /// A `hosted` loop is rung whenever a request has ended, because it does not know when its host sleeps.
  pooled_requests(io_driver& loop, bool hosted) : loop_(loop), hosted_(hosted) {}

  /// Has the loop rung for the next request that ends. `any_ended` then tells of those that were earlier.
  void ask_for_ring() noexcept {
    if (calls_.empty()) return;
    const spin_guard guard(lock_);
    wants_ring_ = true;
  }

  /// False if there is no memory or no thread for it.
  bool start(operation& request, const io_uring_sqe& sqe) noexcept;

  /// Takes a request back, unless it has started.
  bool withdraw(operation& request) noexcept;

  [[nodiscard]] std::size_t size() const noexcept { return calls_.size(); }

  // Relaxed, because the calls themselves are taken under the lock.
  [[nodiscard]] bool any_ended() const noexcept { return any_ended_.load(std::memory_order_relaxed); }

  /// Passes each request that has ended to `handle`, with its result.
  template <class Handler>
  void take_ended(Handler handle) noexcept {
    list<call> ended;
    {
      const spin_guard guard(lock_);
      ended.splice(ended_);
      wants_ring_ = false;
      any_ended_.store(false, std::memory_order_relaxed);
    }
    while (!ended.empty()) {
      const call& done = ended.pop_front();
      operation& request = done.request;
      const int result = done.result;
      calls_.erase(&request);
      handle(request, result);
    }
  }

 private:
  struct call final : blocking_call {
    call(pooled_requests& from, operation& asked, const io_uring_sqe& description) noexcept;
    void run_blocking() noexcept override;
    void report() noexcept override;

    pooled_requests& owner;
    operation& request;
    std::array<std::byte, sizeof(io_uring_sqe)> sqe{};  ///< The type ends in an array of no length.
    int result = 0;
    bool reported = false;  ///< Under the lock.
  };

  io_driver& loop_;
  const bool hosted_;
  std::pmr::unsynchronized_pool_resource memory_;
  std::pmr::unordered_map<operation*, call> calls_{&memory_};

  spin_lock lock_;
  bool wants_ring_ = false;
  list<call> ended_;
  std::atomic<bool> any_ended_{false};
};

}  // namespace gyre::detail
