#pragma once

#include <gyre/detail/future/future_wait.hpp>
#include <gyre/detail/future/job.hpp>
#include <gyre/detail/task/child_wait.hpp>
#include <gyre/detail/task/foreign.hpp>
#include <gyre/task/task.hpp>
#include <gyre/task/this_task.hpp>

#include <string>
#include <system_error>
#include <type_traits>
#include <utility>

namespace gyre::detail {

/// Any awaitable as a wait that can be stored. Tasks and waits are taken over; other lvalues are borrowed.
template <awaitable A>
auto as_wait(A&& awaitable) {
  static_assert(!std::is_same_v<std::remove_cvref_t<A>, switch_awaiter>,
                "switch_to moves only the coroutine that awaits it directly; put it inside a task of its own");
  if constexpr (wait_type<A>) {
    refuse_if_guarded<A>();
    return std::remove_cvref_t<A>(std::move(awaitable));  // NOLINT(bugprone-move-forwarding-reference)
  } else if constexpr (requires { std::forward<A>(awaitable).as_wait(); }) {
    return std::forward<A>(awaitable).as_wait();
  } else if constexpr (self_awaiting<A>) {
    return child_wait<awaited<A>>(as_task(std::forward<A>(awaitable)));
  } else {
    return foreign_wait<A>(std::forward<A>(awaitable));
  }
}

template <class A>
using wait_for_type = decltype(as_wait(std::declval<A>()));

/// The `std::system_error` that `take` would throw, if the wait can tell without throwing it.
template <class W>
std::error_code error_of(W& ended) noexcept {
  if constexpr (requires { ended.error(); }) {
    return ended.error();
  } else {
    return {};
  }
}

template <class W>
auto take_non_void(W& ended) {
  return call_non_void([&ended]() -> decltype(auto) { return ended.take(); });
}

/// Whether a wait has ended with a value that it is safer to leave with it until the caller is sure to get it.
template <class W>
bool lends_value(W& ended) noexcept {
  if constexpr (requires { ended.lends_value(); }) {
    return ended.lends_value();
  } else {
    return false;
  }
}

/// The base of a wait that changes one thing about another, and passes the rest through.
template <class Inner>
class wrapping_wait : public wait {
 public:
  static constexpr bool runs_tasks = Inner::runs_tasks;

  bool start(waiter who) { return inner_.start(who); }
  bool skip(waiter who) { return inner_.skip(who); }
  void cancel() noexcept override { inner_.cancel(); }
  [[nodiscard]] bool cancelled() noexcept { return inner_.cancelled(); }
  [[nodiscard]] std::error_code error() noexcept { return error_of(inner_); }
  [[nodiscard]] bool lends_value() noexcept { return !inner_.cancelled() && detail::lends_value(inner_); }
  decltype(auto) take() { return inner_.take(); }
  [[nodiscard]] std::string describe() const override { return inner_.describe(); }

 protected:
  explicit wrapping_wait(Inner&& inner) : inner_(std::move(inner)) {}
  wrapping_wait(wrapping_wait&&) = default;  // NOLINT(performance-noexcept-move-constructor): as noexcept as `Inner`
  ~wrapping_wait() = default;

  [[nodiscard]] Inner& inner() noexcept { return inner_; }
  [[nodiscard]] const Inner& inner() const noexcept { return inner_; }

 private:
  Inner inner_;
};

}  // namespace gyre::detail
