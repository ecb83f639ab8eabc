// The protocol of everything that a task can wait for.
//
// A wait is an inert, movable object until it is started. Beside the virtual functions below, each has:
//
//   bool start(waiter)       Begins. True if it has already ended; otherwise it queues `waiter::then` when it does.
//                            May throw, but only before it has had any effect.
//   bool skip(waiter)        The same for a waiter that is already cancelled. Most waits end without any effect.
//   bool cancelled()         Called first once it has ended: whether cancellation left it without a result.
//   T take()                 Once ended and not cancelled: the value, or a throw.
//
// All of these run on the waiter's loop. They are resolved at compile time, so a wait that wraps another, such as a
// timeout, costs no allocation and no coroutine, and a cancelled child of a combinator costs no throw.
#pragma once

#include <concepts>
#include <string>
#include <utility>

namespace gyre::detail {

class wait {
 public:
  /// Whether `start` can run users' tasks, and so take any amount of time.
  static constexpr bool runs_tasks = false;

  /// Asks a started wait to end early. Harmless when repeated, or after the end.
  virtual void cancel() noexcept = 0;

  /// What is being waited for, as words that can follow "waiting for".
  [[nodiscard]] virtual std::string describe() const = 0;

 protected:
  wait() = default;
  wait(wait&&) = default;
  ~wait() = default;
};

template <class W>
concept wait_type = std::derived_from<std::remove_cvref_t<W>, wait>;

template <class W>
using wait_value = decltype(std::declval<W&>().take());

}  // namespace gyre::detail
