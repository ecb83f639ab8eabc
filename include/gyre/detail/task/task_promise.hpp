#pragma once

#include <gyre/detail/task/frame.hpp>

#include <concepts>
#include <coroutine>
#include <optional>
#include <source_location>
#include <type_traits>
#include <utility>

namespace gyre {

template <class T = void>
class task;

}  // namespace gyre

namespace gyre::detail {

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

}  // namespace gyre::detail
