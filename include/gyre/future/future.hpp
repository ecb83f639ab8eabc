#pragma once

#include <gyre/base/clock.hpp>
#include <gyre/detail/future/future_state.hpp>
#include <gyre/detail/future/future_wait.hpp>
#include <gyre/detail/task/frame.hpp>

#include <utility>

namespace gyre {

/// The result of work that runs by itself. It has one consumer, which either awaits it or calls `get`.
///
/// Dropping a future detaches the work; if that then fails, the exception is logged. A future may outlive its loop.
///
/// Cancellation: awaiting an rvalue owns the work, so cancelling that wait cancels the work and waits for its end.
/// Awaiting an lvalue borrows it, so only the wait ends, and the future can be awaited again.
template <class T = void>
class future {
 public:
  /// What awaiting it gives.
  using value_type = T;

  future() = default;
  future(future&& other) noexcept : state_(other.release()) {}
  future& operator=(future&& other) noexcept {
    future old(std::move(other));
    std::swap(state_, old.state_);
    return *this;
  }
  ~future() {
    if (state_ != nullptr) state_->drop();
  }

  /// False for a future that is default-made or moved from. All else but `cancel` then throws `std::logic_error`.
  [[nodiscard]] bool valid() const noexcept { return state_ != nullptr; }

  /// Whether the work has ended, and all that it owned has been destroyed.
  [[nodiscard]] bool done() const { return state().done(); }

  /// Blocks until the work has ended, and gives its result.
  /// Throws: what the work threw; `future_cancelled`; `would_deadlock` if it would block a loop's thread.
  T get() {
    wait();
    return state_->template take<T>();
  }

  /// Blocks until the work has ended, and leaves the result in place. Throws: `would_deadlock`, as `get` does.
  void wait() const { state().block_for(std::chrono::nanoseconds::max().count()); }

  /// The same for at most `limit`. Returns `done()`.
  bool wait_for(any_duration limit) const {  // NOLINT(modernize-use-nodiscard): also called just to wait
    return state().block_for(limit.value().count());
  }

  /// Asks the work to stop, from any thread. Work that has not begun never will.
  void cancel() const noexcept {
    if (state_ != nullptr) state_->cancel();
  }

  // Gyre's own.
  explicit future(detail::future_state* state) noexcept : state_(state) {}
  detail::future_state* release() noexcept { return std::exchange(state_, nullptr); }
  [[nodiscard]] detail::future_state& state() const {
    if (state_ == nullptr) detail::throw_misuse("this future is empty: it was moved from, or never given any work");
    return *state_;
  }

  detail::future_wait<T> as_wait() & { return {&state(), false}; }
  detail::future_wait<T> as_wait() && { return {std::exchange(state_, nullptr), true}; }

  using awaiter = detail::wait_awaiter<detail::future_wait<T>>;
  awaiter awaiter_for(detail::frame& /*caller*/) & { return awaiter(std::in_place, &state(), false); }
  awaiter awaiter_for(detail::frame& caller) && {
    // A finished result stays with the caller when the wait is cancelled on entry.
    if (caller.line->cancel_requested() && done()) detail::throw_cancelled();
    return awaiter(std::in_place, release(), true);
  }

 private:
  detail::future_state* state_ = nullptr;
};

}  // namespace gyre
