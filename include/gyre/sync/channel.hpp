#pragma once

#include <gyre/base/result.hpp>
#include <gyre/detail/base/fragile_argument.hpp>
#include <gyre/detail/future/block_on.hpp>
#include <gyre/detail/sync/channel_state.hpp>
#include <gyre/detail/sync/channel_waits.hpp>

#include <cstddef>
#include <memory>
#include <optional>
#include <utility>

namespace gyre {

/// A bounded queue between tasks on any loops, and plain threads. Senders and receivers are each served in the order
/// they came, and a waiter resumes on its own loop.
///
/// Copies are handles to the same channel. Only `close` closes it. If moving a value in throws, the send fails with
/// that exception; if moving it out does, the receive fails, and the value stays first in the channel.
template <class T>
class channel {
  using state = detail::channel_state<T>;
  using guard = detail::biased_lock::guard;

 public:
  /// With a `capacity` of zero, each send waits for a receiver. Memory is taken as values come, not up front.
  explicit channel(std::size_t capacity) : state_(std::make_shared<state>(capacity)) {}
  channel(const channel&) = default;  // There is no move, so no handle is ever empty.
  channel& operator=(const channel&) = default;
  ~channel() = default;

  /// Waits for room, and moves `value`, an rvalue `T`, in. It is moved from only on success, unless the wait outlives
  /// the expression that made it: one that is stored, returned or spawned takes the value over.
  ///
  /// Cancellation: safe. Either the value was sent and the wait returns, or it is where it was.
  /// Throws: `channel_closed`, which `as_result` turns into `channel_errc::closed`.
  /// Returns: `wait<>`.
  detail::guarded_wait<detail::send_wait<T>, T> send(detail::loan<T>&& value) const noexcept
    requires(!std::is_trivially_copyable_v<T>)
  {
    return {*state_, value};
  }

  /// The same with a copy, or with what converts to a `T`.
  ///
  /// Returns: `wait<>`.
  template <std::convertible_to<T> Value = T &&>
    requires(!std::is_trivially_copyable_v<T> && !detail::lendable<Value, T>)
  [[nodiscard]] detail::guarded_wait<detail::send_wait<T>, Value> send(Value&& value) const {
    return emplace(std::forward<Value>(value));
  }
  [[nodiscard]] detail::send_wait<T> send(T value) const noexcept
    requires std::is_trivially_copyable_v<T>
  {
    return emplace(std::move(value));
  }

  /// The same with a value made from `args`, which the wait owns.
  ///
  /// Returns: `wait<>`.
  template <class... Args>
  [[nodiscard]] detail::guarded_wait<detail::send_wait<T>, Args...> emplace(Args&&... args) const {
    return {*state_, std::in_place, std::forward<Args>(args)...};
  }

  /// Waits for a value. The `std::optional` is empty once the channel is closed and drained.
  ///
  /// Cancellation: safe. Either a value was taken and is returned, or none was.
  [[nodiscard]] detail::receive_wait<T> receive() const noexcept { return detail::receive_wait<T>(*state_); }

  /// Sends without waiting, from any thread. Fails with `channel_errc::full` or `closed`, and then leaves `value`
  /// alone.
  [[gnu::always_inline]] result<> try_send(T&& value) const {
    if (state_->put_plainly(detail::offer<T>{value}, detail::executor::current())) [[likely]] {
      return {};
    }
    return try_send_slowly(value);
  }
  [[gnu::always_inline]] result<> try_send(const T& value) const { return try_send(T(value)); }

  /// Receives without waiting. Fails with `channel_errc::empty`, or with `closed` once the channel is also drained.
  [[nodiscard]] result<T> try_receive() const {
    std::optional<detail::carried<T>> taken;
    if (state_->get_plainly(taken, detail::executor::current())) [[likely]] {
      return state_->template hand_out<result<T>>(*taken);  // NOLINT(bugprone-unchecked-optional-access)
    }
    return try_receive_slowly();
  }

  /// `send` and `receive` for a plain thread, which they block. Throws: `would_deadlock` on a loop's thread.
  void blocking_send(T&& value) const { detail::block_on("blocking_send", send(std::move(value))); }
  void blocking_send(const T& value) const { detail::block_on("blocking_send", send(value)); }
  [[nodiscard]] std::optional<T> blocking_receive() const { return detail::block_on("blocking_receive", receive()); }

  /// Fails waiting and later sends. Values that are in the channel can still be received.
  void close() const noexcept {
    detail::wake_list woken;
    const guard locked(state_->lock);
    state_->close(woken);
  }

  /// Whether `close` has been called.
  [[nodiscard]] bool closed() const noexcept {
    const guard locked(state_->lock);
    return state_->closed;
  }

  /// How many values it holds now.
  [[nodiscard]] std::size_t size() const noexcept {
    const guard locked(state_->lock);
    return state_->values.size();
  }

  /// The most values that it can hold.
  [[nodiscard]] std::size_t capacity() const noexcept { return state_->capacity; }

 private:
  [[gnu::noinline]] result<> try_send_slowly(T& value) const {
    detail::wake_list woken;
    const guard locked(state_->lock);
    const channel_errc outcome = state_->put(detail::offer<T>{value}, woken);
    return outcome == detail::succeeded ? result<>() : result<>::failure(outcome);
  }

  [[nodiscard, gnu::noinline]] result<T> try_receive_slowly() const {
    std::optional<detail::carried<T>> value;
    const channel_errc outcome = [&] {
      detail::wake_list woken;
      const guard locked(state_->lock);
      return state_->get(value, woken);
    }();
    return value ? state_->template hand_out<result<T>>(*value) : result<T>::failure(outcome);
  }

  std::shared_ptr<state> state_;
};

}  // namespace gyre
