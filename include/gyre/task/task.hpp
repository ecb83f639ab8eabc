#pragma once

#include <gyre/detail/task/foreign.hpp>
#include <gyre/detail/task/frame.hpp>
#include <gyre/detail/task/task_promise.hpp>

#include <type_traits>
#include <utility>

namespace gyre {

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
