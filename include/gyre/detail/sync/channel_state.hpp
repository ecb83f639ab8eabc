// What the copies of a channel share.
//
// Receivers wait only while there is no value, and senders only while there is no room. A value moves under the lock,
// in the same step that unlinks the waiter that it belongs to, so a cancelled wait has neither given nor taken one.
//
// A value whose move may throw is moved only twice: into a box, where a throw fails the send, and out to its receiver,
// where a throw puts the box back at the front.
#pragma once

#include <gyre/base/errors.hpp>
#include <gyre/detail/base/list.hpp>
#include <gyre/detail/memory/pool.hpp>
#include <gyre/detail/sync/ring_buffer.hpp>
#include <gyre/detail/task/wait_queue.hpp>
#include <gyre/sync/channel_errc.hpp>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <system_error>
#include <type_traits>
#include <utility>

namespace gyre::detail {

inline constexpr channel_errc succeeded{};

template <class T>
class send_wait;
template <class T>
class receive_wait;

template <class T>
struct box final : pooled_object {
  explicit box(T&& given) : value(std::move(given)) {}
  T value;
};

template <class T>
struct boxed : std::unique_ptr<box<T>> {
  explicit boxed(T&& value) : std::unique_ptr<box<T>>(new box<T>(std::move(value))) {}
};

/// How a channel holds a `T`.
template <class T>
using carried = std::conditional_t<std::is_nothrow_move_constructible_v<T>, T, boxed<T>>;

/// What `try_send` offers. Like a `send_wait`, it is asked for its value under the lock, and told when that has gone.
template <class T>
struct offer {
  [[nodiscard]] T& value() const noexcept { return offered; }
  void note_sent() const noexcept {}
  T& offered;
};

template <class T>
class channel_state : public guarded_state {
 public:
  explicit channel_state(std::size_t limit) noexcept : capacity(limit) {}

  // The short way, for a loop that has the channel to itself, when nobody has to be woken or to wait. These take the
  // lock, and make no call. False says only that the long way has to be tried.

  template <class Sender>
  [[gnu::always_inline]] bool put_plainly(Sender&& sender, const executor* here) {
    const biased_lock::favour held(lock, here);
    if (!held || values.size() >= capacity || values.full() || closed || !receivers.empty() || !senders.empty())
        [[unlikely]] {
      return false;
    }
    values.push_within_room(std::move(sender.value()));
    sender.note_sent();
    return true;
  }

  [[gnu::always_inline]] bool get_plainly(std::optional<carried<T>>& value, const executor* here) noexcept {
    const biased_lock::favour held(lock, here);
    if (!held || values.empty() || !senders.empty()) [[unlikely]] {
      return false;
    }
    value.emplace(std::move(values.front()));
    values.pop();
    return true;
  }

  /// Moves a value that has been taken into the `Wrapper` that its receiver gets. Called without the lock.
  template <class Wrapper>
  [[gnu::always_inline]] Wrapper hand_out(carried<T>& taken) {
    if constexpr (std::is_same_v<carried<T>, T>) {
      return Wrapper(std::in_place, std::move(taken));
    } else {
      try {
        return Wrapper(std::in_place, std::move(taken->value));
      } catch (...) {
        put_back(taken);
        throw;
      }
    }
  }

  // The rest are called with the lock held.

  template <class Sender>
  channel_errc put(Sender&& sender, wake_list& woken) {
    if (closed) return channel_errc::closed;
    if (!receivers.empty()) {
      receivers.front().value_.emplace(std::move(sender.value()));
      woken.add(receivers.pop_front());
    } else if (values.size() < capacity && senders.empty()) {
      values.push(std::move(sender.value()));
    } else {
      return channel_errc::full;
    }
    sender.note_sent();
    return succeeded;
  }

  channel_errc get(std::optional<carried<T>>& value, wake_list& woken) noexcept {
    if (!values.empty()) {
      value.emplace(std::move(values.front()));
      values.pop();
      while (!senders.empty() && values.size() < capacity) {
        admit_sender([this](T&& sent) { values.push(std::move(sent)); }, woken);
      }
    }
    while (!value && !senders.empty()) admit_sender([&](T&& sent) { value.emplace(std::move(sent)); }, woken);
    if (value) return succeeded;
    return closed ? channel_errc::closed : channel_errc::empty;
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
  ring_buffer<carried<T>> values;
  list<send_wait<T>> senders;
  list<receive_wait<T>> receivers;

 private:
  template <class Keep>
  void admit_sender(Keep keep, wake_list& woken) noexcept {
    send_wait<T>& sender = senders.pop_front();
    sender.unless_it_throws([&] {
      keep(std::move(sender.value()));
      sender.note_sent();
    });
    woken.add(sender);
  }

  void put_back(carried<T>& taken) {
    wake_list woken;
    const biased_lock::guard guard(lock);
    if (receivers.empty()) return values.push_front(std::move(taken));
    receivers.front().value_.emplace(std::move(taken));
    woken.add(receivers.pop_front());
  }
};

}  // namespace gyre::detail
