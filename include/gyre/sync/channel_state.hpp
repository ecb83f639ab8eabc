// What the copies of a channel share.
//
// Receivers wait only while there is no value, and senders only while there is no room. A value moves under the lock,
// in the same step that unlinks the waiter that it belongs to, so a cancelled wait has neither given nor taken one.
#pragma once

#include <gyre/core/errors.hpp>
#include <gyre/core/list.hpp>
#include <gyre/core/wait_queue.hpp>
#include <gyre/sync/ring_buffer.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <system_error>
#include <type_traits>
#include <utility>

namespace gyre {

/// Why `try_send` or `try_receive` did nothing.
enum class channel_errc : std::uint8_t { full = 1, empty, closed };

/// Lets a `channel_errc` be compared with a `std::error_code`.
std::error_code make_error_code(channel_errc reason) noexcept;

}  // namespace gyre

template <>
struct std::is_error_code_enum<gyre::channel_errc> : std::true_type {};

namespace gyre::detail {

inline constexpr channel_errc succeeded{};

template <class T>
class send_wait;
template <class T>
class receive_wait;

template <class T>
class channel_state : public guarded_state {
 public:
  explicit channel_state(std::size_t limit) noexcept : capacity(limit) {}

  // The short way, for a loop that has the channel to itself, when nobody has to be woken or to wait. These take the
  // lock, and make no call. False says only that the long way has to be tried.

  [[gnu::always_inline]] bool put_plainly(T& value, const executor* here) {
    const biased_lock::favour held(lock, here);
    if (!held || values.size() >= capacity || values.full() || closed || !receivers.empty() || !senders.empty())
        [[unlikely]] {
      return false;
    }
    values.push_within_room(std::move(value));
    return true;
  }

  /// Passes the value to `keep`.
  template <class Keep>
  [[gnu::always_inline]] bool get_plainly(const executor* here, Keep keep) {
    const biased_lock::favour held(lock, here);
    if (!held || values.empty() || !senders.empty()) [[unlikely]] {
      return false;
    }
    keep(std::move(values.front()));
    values.pop();
    return true;
  }

  // The rest are called with the lock held.

  channel_errc put(T& value, wake_list& woken) {
    if (closed) return channel_errc::closed;
    if (!receivers.empty()) {
      receivers.front().value_.emplace(std::move(value));
      woken.add(receivers.pop_front());
      return succeeded;
    }
    if (values.size() >= capacity || !senders.empty()) return channel_errc::full;
    values.push(std::move(value));
    return succeeded;
  }

  channel_errc get(std::optional<T>& value, wake_list& woken) {
    if (!values.empty()) {
      value.emplace(std::move(values.front()));
      values.pop();
      if (!senders.empty()) admit_sender(woken);
      return succeeded;
    }
    if (senders.empty()) return closed ? channel_errc::closed : channel_errc::empty;
    value.emplace(std::move(senders.front().value()));
    woken.add(senders.pop_front());
    return succeeded;
  }

  void close(wake_list& woken) noexcept {
    closed = true;
    while (!receivers.empty()) woken.add(receivers.pop_front());
    while (!senders.empty()) {
      senders.front().refused_ = true;
      woken.add(senders.pop_front());
    }
  }

  const std::size_t capacity;
  bool closed = false;
  ring_buffer<T> values;
  list<send_wait<T>> senders;
  list<receive_wait<T>> receivers;

 private:
  void admit_sender(wake_list& woken) noexcept {
    try {
      values.push(std::move(senders.front().value()));
      woken.add(senders.pop_front());
    } catch (...) {  // NOLINT(bugprone-empty-catch): the sender stays first in line, for a later receiver to try again
    }
  }
};

template <class T>
class [[nodiscard]] send_wait final : public queued_wait {
 public:
  /// Borrows the value. One that a move would leave unchanged is copied instead, so it may be a temporary.
  send_wait(channel_state<T>& state, T& borrowed) noexcept : state_(&state) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      owned_.emplace(std::move(borrowed));
    } else {
      borrowed_ = std::addressof(borrowed);
    }
  }

  template <class... Args>
  send_wait(channel_state<T>& state, std::in_place_t /*tag*/, Args&&... args) : state_(&state) {
    if constexpr (std::is_constructible_v<T, Args...>) {
      owned_.emplace(std::forward<Args>(args)...);
    } else {
      owned_.emplace(T{std::forward<Args>(args)...});
    }
  }

  [[gnu::always_inline]] bool start(waiter who) {
    return state_->put_plainly(value(), who.loop_if_any()) || start_slowly(who);
  }

  [[nodiscard]] std::error_code error() const noexcept { return refused_ ? channel_errc::closed : std::error_code(); }

  /// For a send that is spawned, and so outlives its argument.
  void own_value() {
    if (!owned_) owned_.emplace(std::move(*borrowed_));
  }

  void take() const {
    if (refused_) throw channel_closed();
  }

  [[nodiscard]] std::string describe() const override { return "room in a channel"; }

 private:
  friend class channel_state<T>;

  [[gnu::noinline]] bool start_slowly(waiter who) {
    wake_list woken;
    const biased_lock::guard guard(state_->lock, who.loop_if_any());
    const channel_errc outcome = state_->put(value(), woken);
    refused_ = outcome == channel_errc::closed;
    if (outcome != channel_errc::full) return true;
    join(state_->senders, *state_, who);
    return false;
  }

  T& value() noexcept { return owned_ ? *owned_ : *borrowed_; }

  channel_state<T>* state_;
  T* borrowed_ = nullptr;
  std::optional<T> owned_;
  bool refused_ = false;
};

template <class T>
class [[nodiscard]] receive_wait final : public queued_wait {
 public:
  explicit receive_wait(channel_state<T>& state) noexcept : state_(&state) {}

  [[gnu::always_inline]] bool start(waiter who) {
    const auto keep = [this](T&& value) { value_.emplace(std::move(value)); };
    return state_->get_plainly(who.loop_if_any(), keep) || start_slowly(who);
  }

  std::optional<T> take() {
    // Moving the optional as a whole would read back narrow stores with a wide load, which stalls.
    if (!value_) return std::nullopt;
    return std::optional<T>(std::in_place, std::move(*value_));
  }

  [[nodiscard]] std::string describe() const override { return "a value from a channel"; }

 private:
  friend class channel_state<T>;

  [[gnu::noinline]] bool start_slowly(waiter who) {
    value_.reset();
    wake_list woken;
    const biased_lock::guard guard(state_->lock, who.loop_if_any());
    if (state_->get(value_, woken) != channel_errc::empty) return true;
    join(state_->receivers, *state_, who);
    return false;
  }

  channel_state<T>* state_;
  std::optional<T> value_;
};

}  // namespace gyre::detail
