#pragma once

#include <gyre/loop/loop_options.hpp>
#include <gyre/loop/work_target.hpp>

#include <memory>
#include <string>

namespace gyre {
namespace detail {
class engine;
}

/// One thread that runs tasks, timers and I/O, so that what only it touches needs no lock.
///
/// The thread and its ring are made by the first work. For the calls that submit work and shut down, see `work_target`.
class event_loop final : public work_target {
 public:
  /// Starts nothing yet. Throws: `std::invalid_argument` for an option that is out of range.
  explicit event_loop(const loop_options& options = {});

  /// Calls `shutdown()` and waits for the thread. In a loop's task it does not wait, and a thread that hosts loops
  /// polls them meanwhile.
  ~event_loop();

  /// Whether the caller is on this loop's thread.
  [[nodiscard]] bool in_event_loop() const noexcept { return executor_->owned_by_this_thread(); }

  /// The present values of these options. The name of a group's loop ends in its index.
  [[nodiscard]] const std::string& name() const noexcept { return executor_->name(); }
  [[nodiscard]] int io_ratio() const noexcept;

  /// The driver that the loop runs on. Until it has started, the one that its options ask for.
  [[nodiscard]] gyre::driver driver() const noexcept;

  // Gyre's own.
  explicit event_loop(std::shared_ptr<detail::engine> owned) noexcept;
  explicit event_loop(detail::engine& borrowed) noexcept;
  detail::executor& next_executor() noexcept override { return *executor_; }

 private:
  std::shared_ptr<detail::engine> owned_;
  detail::executor* executor_;
};

}  // namespace gyre
