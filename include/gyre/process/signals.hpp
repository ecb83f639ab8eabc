#pragma once

#include <gyre/task/task.hpp>

#include <concepts>
#include <csignal>
#include <initializer_list>
#include <memory>

namespace gyre {

/// Catches signals from its construction to its destruction, so none is missed between two waits.
///
/// It installs a handler, so it works whichever threads exist and whichever of them gets the signal. Every set that
/// holds a signal sees it, and when the last such set goes, the earlier disposition is back, as it is in a forked
/// child.
class signal_set {
 public:
  /// Throws: `std::invalid_argument` for a signal that cannot be caught and awaited; `std::system_error`.
  signal_set(std::initializer_list<int> signals);
  template <std::same_as<int>... More>
  explicit signal_set(int first, More... more) : signal_set({first, more...}) {}

  signal_set(signal_set&&) = default;
  signal_set& operator=(signal_set&&) = default;
  ~signal_set() = default;

  /// Gives a signal that has come since it was last given. Repeats of one in that time count as one, and different
  /// signals take turns.
  ///
  /// Cancellation: safe. A signal is either returned or left for the next wait.
  task<int> wait();

  /// The same without waiting: 0 if none has come.
  int try_take() noexcept;

 private:
  class subscription;

  std::shared_ptr<subscription> subscription_;
};

namespace detail {
task<int> wait_once(signal_set signals);
}

/// Gives the first of the signals to come. They are caught from this call, not from the `co_await`, until it ends.
/// After SIGTERM or SIGINT that is 20 ms later, so that a signal which is sent twice over does not kill the process.
///
/// Cancellation: a signal that was caught is returned; otherwise the wait ends at once.
template <std::same_as<int>... More>
task<int> wait_for_signal(int first, More... more) {
  return detail::wait_once(signal_set(first, more...));
}

}  // namespace gyre
