#pragma once

#include <gyre/base/errors.hpp>
#include <gyre/detail/base/fragile_argument.hpp>
#include <gyre/detail/memory/pool.hpp>
#include <gyre/detail/task/basic_wait.hpp>
#include <gyre/detail/task/strand.hpp>

#include <coroutine>
#include <exception>
#include <source_location>
#include <utility>

namespace gyre::detail {

/// Drives a wait from a coroutine. `W` is a reference if the wait lives elsewhere in the frame.
template <class W>
class wait_awaiter {
 public:
  template <class... Args>
  explicit wait_awaiter(std::in_place_t /*tag*/, Args&&... args) : wait_(std::forward<Args>(args)...) {}

  [[nodiscard]] bool await_ready() const noexcept { return false; }

  template <class Promise>
  bool await_suspend(std::coroutine_handle<Promise> caller) {
    strand& line = *caller.promise().line;
    const bool has_ended = line.cancel_requested() ? wait_.skip(waiter(line)) : wait_.start(waiter(line));
    return line.suspend_for(wait_, has_ended);
  }

  // Unwinding costs by the frame, so the throw is made in the coroutine's own.
  [[gnu::always_inline]] decltype(auto) await_resume() {
    if (wait_.cancelled()) throw cancelled{};
    return wait_.take();
  }

 private:
  W wait_;
};

/// Gyre's awaitables that are not waits, such as tasks, make their own awaiters.
template <class A>
concept self_awaiting = requires(A&& awaitable, frame& from) { std::forward<A>(awaitable).awaiter_for(from); };

template <class A>
class foreign_wait;

/// What the promises of all Gyre's coroutines share.
class basic_promise : public frame {
 public:
  struct leave_awaiter {
    [[nodiscard]] bool await_ready() const noexcept { return false; }
    template <class Promise>
    void await_suspend(std::coroutine_handle<Promise> self) const noexcept {
      self.promise().line->leave(self.promise());
    }
    void await_resume() const noexcept {}
  };

  [[nodiscard]] std::suspend_always initial_suspend() const noexcept { return {}; }
  [[nodiscard]] leave_awaiter final_suspend() const noexcept { return {}; }

  void unhandled_exception() noexcept {
    was_cancelled = handling_cancelled();
    if (!was_cancelled) error = std::current_exception();
  }

  template <class A>
  auto await_transform(A&& awaitable, std::source_location where = std::source_location::current()) {
    site = where;
    if constexpr (wait_type<A>) {
      refuse_if_guarded<A>();
      return wait_awaiter<A&>(std::in_place, awaitable);
    } else if constexpr (self_awaiting<A>) {
      return std::forward<A>(awaitable).awaiter_for(*this);
    } else {
      return wait_awaiter<foreign_wait<A&&>>(std::in_place, std::forward<A>(awaitable));
    }
  }

  /// Throws whatever ended the body.
  [[gnu::always_inline]] void rethrow() {
    if (was_cancelled) throw cancelled{};
    if (error) std::rethrow_exception(std::exchange(error, nullptr));
  }

  std::exception_ptr error;
  bool was_cancelled = false;
  bool has_clean_up = false;  ///< The coroutine is a `finally`.
};

/// Destroys a frame that may own another, and so on for any length, without overflowing the stack.
void destroy_chain(std::coroutine_handle<> first) noexcept;

/// Owns a coroutine's frame.
template <class Promise>
class unique_frame {
 public:
  unique_frame() = default;
  explicit unique_frame(Promise& promise, std::source_location definition) noexcept : promise_(&promise) {
    promise.handle = std::coroutine_handle<Promise>::from_promise(promise);
    promise.site = definition;
  }
  unique_frame(unique_frame&& other) noexcept : promise_(std::exchange(other.promise_, nullptr)) {}
  unique_frame& operator=(unique_frame&& other) noexcept {
    unique_frame old(std::move(other));
    std::swap(promise_, old.promise_);
    return *this;
  }
  ~unique_frame() {
    if (promise_ == nullptr) return;
    const auto handle = std::coroutine_handle<Promise>::from_promise(*promise_);
    if (Promise::ends_any_chain && handle.done()) [[likely]] {
      handle.destroy();
    } else {
      destroy_chain(handle);
    }
  }

  explicit operator bool() const noexcept { return promise_ != nullptr; }
  Promise& operator*() const noexcept { return *promise_; }
  Promise* operator->() const noexcept { return promise_; }

 private:
  Promise* promise_ = nullptr;
};

}  // namespace gyre::detail
