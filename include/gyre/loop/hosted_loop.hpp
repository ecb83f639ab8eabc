#pragma once

#include <gyre/base/clock.hpp>
#include <gyre/loop/event_loop.hpp>
#include <gyre/loop/loop_options.hpp>

#include <memory>
#include <optional>

namespace gyre {

/// A loop without a thread, for a program that already has an event loop.
///
/// The host watches `native_handle()` for reading, and calls `poll()` when it is readable or `next_deadline()` has
/// come. The thread that makes a hosted loop is the one that polls and destroys it; any thread may give it work.
class hosted_loop {
 public:
  /// Throws: `std::invalid_argument` for a bad option; `std::system_error` if the ring cannot be made.
  explicit hosted_loop(const loop_options& options = {});
  hosted_loop(hosted_loop&&) = delete;

  /// Calls `shutdown()` and runs the loop until it has terminated.
  ~hosted_loop();

  /// The loop, for giving it work and shutting it down.
  [[nodiscard]] event_loop& loop() noexcept { return loop_; }

  /// A descriptor that is readable while there is something to do. It stays open until the destructor.
  [[nodiscard]] int native_handle() const noexcept;

  /// Takes one turn, without blocking. If work is left over, the handle is readable afterwards.
  /// Throws: `std::logic_error` on another thread, or inside one of the loop's own tasks.
  void poll();

  /// When `poll` has to be called even if the handle stays quiet. It changes only in `poll`.
  [[nodiscard]] std::optional<loop_clock::time_point> next_deadline() const noexcept;

  /// The same as a timeout for `epoll_wait` or `poll`: milliseconds, rounded up, or -1 for none.
  [[nodiscard]] int timeout_ms() const noexcept;

 private:
  std::shared_ptr<detail::engine> engine_;
  event_loop loop_;
};

}  // namespace gyre
