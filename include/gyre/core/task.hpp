#pragma once

#include <gyre/core/foreign.hpp>
#include <gyre/core/frame.hpp>

#include <concepts>
#include <coroutine>
#include <optional>
#include <source_location>
#include <type_traits>
#include <utility>

namespace gyre {

template <class T = void>
class task;

namespace detail {

template <class T>
class returning : public basic_promise {
 public:
  template <class U = T>
    requires std::convertible_to<U, T>
  void return_value(U&& value) {
    value_.emplace(std::forward<U>(value));
  }

  T take() {
    rethrow();
    return std::move(*value_);  // NOLINT(bugprone-unchecked-optional-access): a body that did not throw has returned
  }

 private:
  std::optional<T> value_;
};

template <>
class returning<void> : public basic_promise {
 public:
  void return_void() const noexcept {}
  void take() { rethrow(); }
};

template <class T>
class task_promise final : public returning<T>, public pooled_frame<alignof(returning<T>)> {
 public:
  /// Whether frames that have ended never own each other: a task that has is destroyed at once.
  static constexpr bool ends_any_chain = true;

  task<T> get_return_object(std::source_location definition = std::source_location::current()) noexcept {
    return task<T>(task_frame(*this, definition));
  }

  using task_frame = unique_frame<task_promise>;
};

template <class T>
using task_frame = unique_frame<task_promise<T>>;

template <class T>
class task_awaiter {
 public:
  explicit task_awaiter(task_frame<T> callee) noexcept : callee_(std::move(callee)) {}

  [[nodiscard]] bool await_ready() const noexcept { return false; }
  template <class Promise>
  bool await_suspend(std::coroutine_handle<Promise> caller) noexcept {
    return caller.promise().line->call(*callee_);
  }
  T await_resume() { return callee_->take(); }

 private:
  task_frame<T> callee_;
};

template <class A>
inline constexpr bool is_task = false;
template <class T>
inline constexpr bool is_task<task<T>> = true;

template <class A>
concept task_type = is_task<std::remove_cvref_t<A>>;

}  // namespace detail

/// A coroutine that gives a `T`. Nothing runs until it is awaited or spawned, and either uses it up. It can be moved,
/// but not copied.
///
/// Awaiting a task is a call: it runs on the caller's strand, and the caller goes on where it was, even if the task
/// switched loops. It is not a wait, so it does not check for cancellation.
template <class T>
class [[nodiscard]] task {
  static_assert(!std::is_reference_v<T>, "a task gives a value; return a pointer or a std::reference_wrapper");

 public:
  /// What awaiting it gives.
  using value_type = T;
  using promise_type = detail::task_promise<T>;

  task() = default;

  /// False once the task has been awaited, spawned or moved from.
  [[nodiscard]] bool valid() const noexcept { return static_cast<bool>(frame_); }

  // Gyre's own.
  explicit task(detail::task_frame<T> frame) noexcept : frame_(std::move(frame)) {}
  detail::task_awaiter<T> awaiter_for(detail::frame& /*caller*/) { return detail::task_awaiter<T>(take_frame()); }
  detail::task_frame<T> take_frame() {
    if (!frame_) detail::throw_misuse("a task can be awaited or spawned only once, and this one is used up or empty");
    return std::move(frame_);
  }

 private:
  detail::task_frame<T> frame_;
};

namespace detail {

template <class A>
concept awaitable = wait_type<A> || self_awaiting<A> || foreign_awaitable<A>;

/// What `co_await` of an `A` gives, as a value.
template <class A>
using awaited =
    std::remove_cvref_t<decltype(std::declval<basic_promise&>().await_transform(std::declval<A>()).await_resume())>;

template <class A>
task<awaited<A>> await_in_task(A awaitable) {
  co_return co_await std::forward<A>(awaitable);
}

/// Any awaitable as a task. Lvalues other than tasks are borrowed.
template <awaitable A>
task<awaited<A>> as_task(A&& awaitable) {
  if constexpr (task_type<A>) {
    return task<awaited<A>>(awaitable.take_frame());
  } else {
    return await_in_task<A>(std::forward<A>(awaitable));
  }
}

}  // namespace detail
}  // namespace gyre
