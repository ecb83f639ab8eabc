#pragma once

#include <gyre/core/local_values.hpp>
#include <gyre/core/task.hpp>

#include <atomic>
#include <memory>
#include <utility>

namespace gyre {
namespace detail {

/// What a callable on the blocking pool inherits from the task that offloaded it.
struct offloaded_context {
  std::atomic<bool> cancelled{false};
  local_values locals;
};

const void* find_local(const void* key) noexcept;

/// Gives the running strand `value` for `key`, or nothing if it is null, and returns the value from before.
std::shared_ptr<const void> exchange_local(const void* key, std::shared_ptr<const void> value);

/// Sets a value for as long as it lives.
class local_binding {
 public:
  local_binding(const void* key, std::shared_ptr<const void> value)
      : key_(key), previous_(exchange_local(key, std::move(value))) {}
  local_binding(local_binding&&) = delete;
  ~local_binding() { exchange_local(key_, std::move(previous_)); }

 private:
  const void* key_;
  std::shared_ptr<const void> previous_;
};

}  // namespace detail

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
