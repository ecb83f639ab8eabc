#pragma once

#include <gyre/core/future.hpp>
#include <gyre/core/future_state.hpp>
#include <gyre/core/spin_lock.hpp>
#include <gyre/core/unique_function.hpp>

#include <atomic>
#include <exception>
#include <memory>
#include <source_location>
#include <utility>

namespace gyre {
namespace detail {

/// The state of a promise. Besides the producer's and the consumer's references it has one for the promise's copies.
class promise_state : public future_state {
 public:
  explicit promise_state(std::source_location site) noexcept : future_state(nullptr, site) { retain(); }

  /// Gives out the consumer's reference. Throws: `std::logic_error` the second time.
  future_state* take_future();

  bool fail(std::exception_ptr error);
  bool give_up();
  void set_cancel_handler(unique_function<void()> handler);

  /// The last copy of the promise has gone.
  static void abandon(promise_state* state) noexcept;

 protected:
  /// True for the one caller that is to give the result, and then call `publish`.
  bool claim() noexcept { return !claimed_.exchange(true, std::memory_order_relaxed); }
  void publish() noexcept;

 private:
  void on_cancel() noexcept final;
  void call_handler(const unique_function<void()>& handler) noexcept;

  std::atomic<bool> claimed_{false};
  std::atomic<bool> future_taken_{false};
  spin_lock lock_;  ///< Guards the rest.
  bool asked_ = false;
  unique_function<void()> cancel_handler_;
};

template <class T>
class valued_promise_state final : public with_value<promise_state, T> {
 public:
  explicit valued_promise_state(std::source_location site) noexcept : with_value<promise_state, T>(site) {}

  template <class F>
  bool fulfil(F produce) {
    if (!this->claim()) return false;
    try {
      this->set_value_from(produce);
    } catch (...) {
      this->set_current_exception();
    }
    this->publish();
    return true;
  }
};

}  // namespace detail

/// Turns a callback, on any thread, into something to await.
///
/// Copies share one result, and the first to give it wins: the setters return whether they did. If the last copy goes
/// without one, the future fails with `broken_promise`, or counts as cancelled if that had been asked for.
template <class T = void>
class promise {
 public:
  explicit promise(std::source_location site = std::source_location::current())
      : state_(new detail::valued_promise_state<T>(site), &detail::promise_state::abandon) {}

  /// Gives the one future. Throws: `std::logic_error` if the future has been taken before.
  [[nodiscard]] future<T> get_future() const { return future<T>(state().take_future()); }

  // NOLINTBEGIN(modernize-use-nodiscard): most callers have no rival
  /// Ends the future with a value.
  template <class U = T>
    requires(!std::is_void_v<T> && std::is_convertible_v<U, T>)
  bool set_value(U&& value) const {
    return state().fulfil([&]() -> T { return std::forward<U>(value); });
  }

  bool set_value() const
    requires std::is_void_v<T>
  {
    return state().fulfil([] {});
  }

  /// Ends the future with an exception. Throws: `std::invalid_argument` if it is null.
  bool set_exception(std::exception_ptr error) const { return state().fail(std::move(error)); }

  /// Ends the future as cancelled.
  bool set_cancelled() const { return state().give_up(); }
  // NOLINTEND(modernize-use-nodiscard)

  /// Calls `handler` when the future is cancelled, on the canceller's thread, or now if it already is. The handler
  /// should stop the work; a task that owns the future goes on waiting until the promise has a result or is dropped.
  ///
  /// A handler that holds a copy of the promise keeps it from ever being broken.
  /// Without a handler there is nothing to stop, so cancelling ends the future at once.
  void on_cancel(detail::unique_function<void()> handler) const { state().set_cancel_handler(std::move(handler)); }

 private:
  [[nodiscard]] detail::valued_promise_state<T>& state() const {
    if (!state_) detail::throw_misuse("this promise was moved from");
    return *state_;
  }

  std::shared_ptr<detail::valued_promise_state<T>> state_;
};

}  // namespace gyre
