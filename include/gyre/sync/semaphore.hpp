#pragma once

#include <gyre/detail/sync/permit_pool.hpp>
#include <gyre/detail/task/wait_queue.hpp>

#include <cstddef>
#include <memory>
#include <string>
#include <utility>

namespace gyre {

/// Holds permits of a `semaphore`, or the lock of a `mutex`, and gives them back when it is destroyed, on any thread.
/// It must not outlive what it came from.
class [[nodiscard]] permit {
 public:
  permit() = default;
  permit(permit&& other) noexcept : pool_(std::exchange(other.pool_, nullptr)), count_(other.count_) {}
  permit& operator=(permit&& other) noexcept {
    permit old(std::move(other));
    std::swap(pool_, old.pool_);
    std::swap(count_, old.count_);
    return *this;
  }
  ~permit() { release(); }

  /// Whether it holds anything.
  explicit operator bool() const noexcept { return pool_ != nullptr; }

  /// Gives the permits back now.
  void release() noexcept {
    if (pool_ != nullptr) std::exchange(pool_, nullptr)->give(count_);
  }
  void unlock() noexcept { release(); }

  /// Keeps the permits taken, until `semaphore::release` adds them again.
  void forget() noexcept { pool_ = nullptr; }

  // Gyre's own.
  permit(detail::permit_pool& pool, std::size_t count) noexcept : pool_(&pool), count_(count) {}

 private:
  detail::permit_pool* pool_ = nullptr;
  std::size_t count_ = 0;
};

namespace detail {

class [[nodiscard]] acquire_wait final : public queued_wait {
 public:
  acquire_wait(permit_pool& pool, std::size_t count) noexcept : pool_(&pool), count_(count) {}

  bool start(waiter who) noexcept;
  permit take() const noexcept { return {*pool_, count_}; }
  [[nodiscard]] std::string describe() const override { return pool_->description_; }

 private:
  friend class permit_pool;

  void on_withdrawn() noexcept override { pool_->give(0); }  // Smaller requests behind this one may now fit.

  permit_pool* pool_;
  std::size_t count_;
};

}  // namespace detail

/// Bounds how many tasks, on any loops, do something at once. Waiters are served in the order they came.
class semaphore {
 public:
  /// Holds permits, and gives them back when it is destroyed.
  using guard = permit;

  explicit semaphore(std::size_t permits) : pool_(std::make_shared<detail::permit_pool>(permits, "a semaphore")) {}
  semaphore(semaphore&&) = delete;
  ~semaphore() = default;

  /// Waits for `count` permits, and gives a `permit` that holds them.
  ///
  /// Cancellation: safe. Permits that were granted are returned; otherwise none are taken.
  detail::acquire_wait acquire(std::size_t count = 1) noexcept { return {*pool_, count}; }

  /// Takes permits without waiting. The `permit` is empty if there are too few, or others are waiting.
  permit try_acquire(std::size_t count = 1) noexcept {
    return pool_->try_take(count) ? permit(*pool_, count) : permit();
  }

  /// Adds permits, from any thread.
  void release(std::size_t count = 1) noexcept { pool_->give(count); }

  /// How many permits are free now.
  [[nodiscard]] std::size_t available() const noexcept { return pool_->available(); }

 private:
  std::shared_ptr<detail::permit_pool> pool_;
};

}  // namespace gyre
