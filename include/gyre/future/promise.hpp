#pragma once

#include <gyre/detail/base/unique_function.hpp>
#include <gyre/detail/future/promise_state.hpp>
#include <gyre/future/future.hpp>

#include <concepts>
#include <cstdint>
#include <exception>
#include <source_location>
#include <utility>

namespace gyre {

/// Turns a callback, on any thread, into something to await.
///
/// Copies share one result, and the first to give it wins: the setters return whether they did. If the last copy goes
/// without one, the future fails with `broken_promise`, or counts as cancelled if that had been asked for.
template <class T = void>
class promise {
 public:
  explicit promise(std::source_location site = std::source_location::current())
      : state_(new detail::valued_promise_state<T>(site)) {}

  /// Gives the one future. Throws: `std::logic_error` if the future has been taken before.
  [[nodiscard]] future<T> get_future() const { return future<T>(state_->take_future()); }

  // NOLINTBEGIN(modernize-use-nodiscard): most callers have no rival
  /// Ends the future with a value.
  template <class U = T>
    requires(!std::is_void_v<T> && std::is_convertible_v<U, T>)
  bool set_value(U&& value) const {
    return state_->fulfil([&]() -> T { return std::forward<U>(value); });
  }

  bool set_value() const
    requires std::is_void_v<T>
  {
    return state_->fulfil([] {});
  }

  /// Ends the future with an exception. Throws: `std::invalid_argument` if it is null.
  bool set_exception(std::exception_ptr error) const { return state_->fail(std::move(error)); }

  /// Ends the future as cancelled.
  bool set_cancelled() const { return state_->give_up(); }
  // NOLINTEND(modernize-use-nodiscard)

  /// Calls `handler` when the future is cancelled, on the canceller's thread, or now if it already is. The handler
  /// should stop the work; a task that owns the future goes on waiting until the promise has a result or is dropped.
  ///
  /// A copy of the promise that the handler's own lambda has captured does not keep it from being broken. One behind a
  /// pointer, as in a `std::function`, does.
  /// Without a handler there is nothing to stop, so cancelling ends the future at once.
  template <std::convertible_to<detail::unique_function<void()>> F = detail::unique_function<void()>>
  void on_cancel(F&& handler) const {
    // The handler may be given this very copy.
    const detail::promise_copy own = state_;
    detail::unique_function<void()> stored;
    const std::uint32_t copies_held = [&] {
      const detail::copy_census census(own.operator->());
      stored = std::forward<F>(handler);
      return census.count();
    }();
    own->set_cancel_handler(std::move(stored), copies_held);
  }

 private:
  detail::promise_copy<detail::valued_promise_state<T>> state_;
};

}  // namespace gyre
