#pragma once

#include <gyre/detail/task/frame.hpp>
#include <gyre/detail/task/generator_promise.hpp>

#include <concepts>
#include <coroutine>
#include <optional>
#include <source_location>
#include <utility>

namespace gyre {

/// A coroutine that gives values with `co_yield`, and may await between them.
///
///     while (auto line = co_await lines.next()) use(*line);
///
/// The body runs only inside `next()`, on the consumer's strand, so it can be abandoned at any `co_yield`: destroying
/// the generator destroys its locals, on the thread that does so. A body that has switched loops stays there.
template <class T>
class [[nodiscard]] async_generator {
 public:
  class promise_type : public detail::basic_generator_promise, public detail::pooled_frame<alignof(T)> {
   public:
    static constexpr bool ends_any_chain = false;

    /// Whether a value is still here because moving it out has thrown.
    [[nodiscard]] bool holds_value() const noexcept { return !std::is_nothrow_move_constructible_v<T> && value_; }

    async_generator get_return_object(std::source_location definition = std::source_location::current()) noexcept {
      return async_generator(detail::unique_frame<promise_type>(*this, definition));
    }

    template <std::convertible_to<T> U = T>
    leave_awaiter yield_value(U&& value) {
      value_.emplace(std::forward<U>(value));
      note_loop();
      return {};
    }

    std::optional<T> take() {
      note_stopped();
      rethrow();
      if (!value_) return std::nullopt;
      return move_out();
    }

   private:
    // With no other `return` beside it, `taken` is made in the caller's place, so no move follows the reset.
    std::optional<T> move_out() {
      // Moving the optional as a whole would read back narrow stores with a wide load, which stalls.
      std::optional<T> taken(std::in_place, std::move(*value_));  // NOLINT(bugprone-unchecked-optional-access)
      value_.reset();
      return taken;
    }

    std::optional<T> value_;
  };

  class [[nodiscard]] next_awaiter {
   public:
    explicit next_awaiter(promise_type& body) noexcept : body_(&body) {}

    [[nodiscard]] bool await_ready() const noexcept { return false; }
    template <class Promise>
    bool await_suspend(std::coroutine_handle<Promise> consumer) {
      return !body_->holds_value() && body_->resume_for(*consumer.promise().line);
    }
    std::optional<T> await_resume() { return body_->take(); }

    next_awaiter awaiter_for(detail::frame& /*consumer*/) const noexcept { return *this; }

   private:
    promise_type* body_;
  };

  /// Awaits the next value, which is empty once the body has ended. Rethrows what the body threw.
  ///
  /// Cancellation: checked on entry, which leaves the generator as it was. A wait that is cancelled inside the body
  /// unwinds it, so every later `next()` throws `std::logic_error` rather than pass for the end.
  /// Returns: `wait<std::optional<T>>`.
  next_awaiter next() {
    if (!body_) detail::throw_misuse("this generator was moved from");
    return next_awaiter(*body_);
  }

 private:
  explicit async_generator(detail::unique_frame<promise_type> body) noexcept : body_(std::move(body)) {}

  detail::unique_frame<promise_type> body_;
};

}  // namespace gyre
