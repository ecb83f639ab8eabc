#pragma once

#include <gyre/detail/flow/child_set.hpp>
#include <gyre/detail/flow/group_wait.hpp>
#include <gyre/detail/flow/spawner.hpp>

#include <cstddef>
#include <memory>

namespace gyre {

/// The tasks of an object, such as a pool or a service, that starts them over its lifetime.
///
/// Like a detached `spawn`, they inherit nothing from the task that starts them, and count towards `max_pending_tasks`.
/// Declare the group after the members that its tasks use, and `co_await join()` before destroying it on a loop.
class task_group final : public detail::spawner {
 public:
  explicit task_group(on_failure policy = on_failure::log);
  task_group(task_group&&) = delete;

  /// Cancels the tasks that are left, and waits for them. A task cannot wait here, and they must not outlive what they
  /// use, so in a task that is a misuse which stops the program.
  ~task_group();

  /// Cancels every task, and those that are spawned before the next `join` ends.
  void cancel() noexcept { children_->cancel(); }

  /// Waits until no task is left. The group can then be used again.
  ///
  /// Cancellation: cancels the tasks and waits for them.
  /// Throws: with `on_failure::cancel_siblings`, the first failure; `would_deadlock` in one of the group's own tasks.
  detail::group_wait join() noexcept { return detail::group_wait(children_.get()); }

  /// The tasks that have not ended.
  [[nodiscard]] std::size_t size() const noexcept { return children_->size(); }

  // Gyre's own.
  void launch(detail::spawned_strand& child) override;

 private:
  std::unique_ptr<detail::child_set> children_;
};

}  // namespace gyre
