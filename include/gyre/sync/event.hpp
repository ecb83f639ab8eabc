#pragma once

#include <gyre/detail/task/wait_queue.hpp>

#include <memory>

namespace gyre {

/// A flag that tasks on any loop can wait for. Any thread may set it, and it stays set until it is reset.
class event {
 public:
  event() = default;
  event(event&&) = delete;
  ~event() = default;

  /// Sets the flag, and resumes every waiter, each on its own loop.
  void set() noexcept { gate_->open(); }

  /// Clears the flag, so that later waits suspend.
  void reset() noexcept { gate_->close(); }
  /// Whether the flag is set.
  [[nodiscard]] bool is_set() const noexcept { return gate_->is_open(); }

  /// Waits until the flag is set.
  ///
  /// Cancellation: ends the wait at once.
  [[nodiscard]] detail::gate_wait wait() const noexcept { return {gate_.get(), "an event"}; }

 private:
  std::shared_ptr<detail::gate> gate_ = std::make_shared<detail::gate>();
};

}  // namespace gyre
