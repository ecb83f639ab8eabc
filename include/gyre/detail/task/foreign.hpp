#pragma once

#include <gyre/base/result.hpp>
#include <gyre/detail/task/basic_wait.hpp>
#include <gyre/detail/task/frame.hpp>

#include <coroutine>
#include <exception>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

namespace gyre::detail {

template <class A>
decltype(auto) foreign_awaiter(A&& awaitable) {
  if constexpr (requires { std::forward<A>(awaitable).operator co_await(); }) {
    return std::forward<A>(awaitable).operator co_await();
  } else if constexpr (requires { operator co_await(std::forward<A>(awaitable)); }) {
    return operator co_await(std::forward<A>(awaitable));
  } else {
    return std::forward<A>(awaitable);
  }
}

template <class A>
using foreign_awaiter_type = decltype(foreign_awaiter(std::declval<A>()));

template <class A>
concept foreign_awaitable = requires(std::remove_reference_t<foreign_awaiter_type<A>>& awaiter) {
  awaiter.await_ready();
  awaiter.await_resume();
};

/// A third party's awaitable resumes whatever it is given, on any thread. It is given a small relay coroutine, which
/// only sends the strand's continuation to its loop; so the task itself never runs on a stranger's thread.
class basic_foreign_wait : public basic_wait {
 public:
  void cancel() noexcept final {}
  [[nodiscard]] std::string describe() const final { return "a third party's awaitable"; }

 protected:
  struct relay {
    struct promise_type : pooled_frame<> {
      std::coroutine_handle<> get_return_object() noexcept {
        return std::coroutine_handle<promise_type>::from_promise(*this);
      }
      [[nodiscard]] std::suspend_always initial_suspend() const noexcept { return {}; }
      [[nodiscard]] std::suspend_never final_suspend() const noexcept { return {}; }
      void return_void() const noexcept {}
      [[noreturn]] void unhandled_exception() const noexcept { std::terminate(); }
    };

    relay(std::coroutine_handle<> made) noexcept : handle(made) {}
    std::coroutine_handle<> handle;
  };

  basic_foreign_wait() = default;
  basic_foreign_wait(basic_foreign_wait&&) = default;
  ~basic_foreign_wait() = default;
};

template <class A>
class [[nodiscard]] foreign_wait final : public basic_foreign_wait {
  static_assert(
      foreign_awaitable<A>,
      "this type cannot be awaited: it is not a task, a wait or a future that is not const, and has no await_ready");

  using awaiter = std::remove_reference_t<foreign_awaiter_type<A>>;
  using given_type = decltype(std::declval<awaiter&>().await_resume());
  static constexpr bool gives_reference = std::is_lvalue_reference_v<given_type>;
  using value_type = std::conditional_t<gives_reference, given_type, std::remove_cvref_t<given_type>>;

 public:
  explicit foreign_wait(A&& awaitable) : awaitable_(std::forward<A>(awaitable)) {}

  bool start(waiter who) {
    park(who);
    pass_on().handle.resume();
    return false;
  }
  bool skip(waiter who) { return start(who); }

  value_type take() {
    if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
    if constexpr (gives_reference) {
      return *value_.value();
    } else if constexpr (!std::is_void_v<value_type>) {
      return std::move(value_.value());
    }
  }

 private:
  relay pass_on() {
    try {
      // g++ 12 would copy an awaiter that is not a named variable.
      auto&& inner = foreign_awaiter(std::forward<A>(awaitable_));
      if constexpr (gives_reference) {
        value_ = std::addressof(co_await inner);
      } else if constexpr (std::is_void_v<value_type>) {
        co_await inner;
      } else {
        value_.emplace(co_await inner);
      }
    } catch (...) {
      error_ = std::current_exception();
    }
    finish_from_afar();
  }

  A awaitable_;
  std::optional<std::conditional_t<gives_reference, std::add_pointer_t<value_type>, non_void<value_type>>> value_;
  std::exception_ptr error_;
};

}  // namespace gyre::detail
