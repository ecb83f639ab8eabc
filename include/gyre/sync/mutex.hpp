#pragma once

#include <gyre/sync/semaphore.hpp>

#include <memory>

namespace gyre {

/// A lock that may be held across a `co_await` and a switch of loops. Waiters are served in the order they came.
/// It is not recursive.
class mutex {
 public:
  /// Holds the lock, and gives it back when it is destroyed.
  using guard = permit;

  mutex() = default;
  mutex(mutex&&) = delete;
  ~mutex() = default;

  /// Waits for the lock, and gives a `guard` that holds it.
  ///
  /// Cancellation: safe. A lock that was granted is returned; otherwise it is not taken.
  detail::acquire_wait lock() noexcept { return {*pool_, 1}; }

  /// Takes the lock without waiting. The guard is empty if the lock is held.
  guard try_lock() noexcept { return pool_->try_take(1) ? guard(*pool_, 1) : guard(); }

 private:
  std::shared_ptr<detail::permit_pool> pool_ = std::make_shared<detail::permit_pool>(1, "a mutex");
};

}  // namespace gyre
