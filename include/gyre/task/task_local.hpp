#pragma once

#include <gyre/detail/task/local_binding.hpp>
#include <gyre/task/task.hpp>

#include <memory>
#include <utility>

namespace gyre {

/// A value that belongs to a task, such as a request's id, and that plain functions can read.
///
/// It follows the task across loops. Children and `offload` see what was set when they started; a detached `spawn`
/// sees nothing. The `task_local` object is only the key, and is usually a global.
template <class T>
class task_local {
 public:
  constexpr task_local() = default;
  task_local(task_local&&) = delete;
  ~task_local() = default;

  /// The running task's value, or null if it has none or no task is running. Valid until the task sets another.
  [[nodiscard]] const T* get() const noexcept { return static_cast<const T*>(detail::find_local(this)); }

  /// Sets the value for the rest of the running task. Throws: `std::logic_error` outside a task.
  void set(T value) const { detail::exchange_local(this, std::make_shared<const T>(std::move(value))); }

  /// Awaits `awaitable` with the value set, and then restores the one from before.
  ///
  /// Cancellation: passes to `awaitable`.
  template <detail::awaitable A, std::convertible_to<T> Value = T>
  task<detail::awaited<A>> with(Value&& value, A&& awaitable) const {
    detail::refuse_if_fragile_argument<Value>();
    return bound(std::make_shared<const T>(std::forward<Value>(value)), detail::as_task(std::forward<A>(awaitable)));
  }

 private:
  template <class R>
  task<R> bound(std::shared_ptr<const void> value, task<R> body) const {
    const detail::local_binding binding(this, std::move(value));
    co_return co_await body;
  }
};

}  // namespace gyre
