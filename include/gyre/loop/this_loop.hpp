#pragma once

#include <gyre/detail/task/wait_queue.hpp>
#include <gyre/loop/event_loop.hpp>
#include <gyre/task/this_task.hpp>

#include <utility>

namespace gyre {
namespace detail {

[[noreturn]] void throw_not_on_a_loop();

/// The executor that is running the caller. Throws: `std::logic_error` if none is.
inline executor& this_executor() {
  executor* here = executor::current();
  if (here == nullptr) throw_not_on_a_loop();
  return *here;
}

class [[nodiscard]] shutdown_wait final : public gate_wait {
 public:
  shutdown_wait() noexcept : gate_wait(nullptr, "its loop to shut down") {}

  bool start(waiter who) noexcept;
};

}  // namespace detail

/// The loop that is running the caller. Throws: `std::logic_error` if none is.
[[nodiscard]] event_loop& this_loop();

/// Starts a task or a callable on the caller's loop, as `this_loop().spawn(...)` does.
///
/// Throws: `std::logic_error` off a loop; `rejected_execution`.
/// Returns: `future<R>`.
template <class F, class A = detail::none, class B = detail::none, class C = detail::none, class D = detail::none>
decltype(auto) spawn(F&& function, A&& a = {}, B&& b = {}, C&& c = {}, D&& d = {}, detail::call_site site = {}) {
  return detail::guard_if_fragile<F, A, B, C, D>(
      detail::launch(detail::this_executor(), site.value,
                     detail::bind_given(std::forward<F>(function), std::forward<A>(a), std::forward<B>(b),
                                        std::forward<C>(c), std::forward<D>(d))));
}
template <class F, class... Args>
  requires detail::long_argument_list<Args...>
decltype(auto) spawn(F&& function, Args&&... args) {
  return detail::guard_if_fragile<F, Args...>(detail::launch(
      detail::this_executor(), {}, detail::bind_all(std::forward<F>(function), std::forward<Args>(args)...)));
}

/// Moves the rest of this coroutine to `loop`. When the coroutine ends, its caller goes on where it was.
/// If the coroutine is on that loop already, it does not suspend.
///
/// Cancellation: checked on entry.
/// Throws: `rejected_execution`, on the loop that the coroutine was on.
inline detail::switch_awaiter switch_to(event_loop& loop) noexcept {
  return detail::switch_awaiter(loop.next_executor());
}

/// Waits until the loop that the task is on begins to shut down. A task that would otherwise run for ever uses this to
/// finish during a graceful shutdown.
///
/// Cancellation: ends the wait at once.
inline detail::shutdown_wait wait_for_shutdown() noexcept { return {}; }

}  // namespace gyre
