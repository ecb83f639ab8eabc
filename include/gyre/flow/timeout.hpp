#pragma once

#include <gyre/core/as_wait.hpp>
#include <gyre/core/clock.hpp>
#include <gyre/loop/sleep.hpp>
#include <gyre/loop/timer.hpp>

#include <atomic>
#include <string>
#include <system_error>
#include <utility>

namespace gyre {

/// A deadline that activity pushes back, for `with_deadline`. It passes when `limit` has gone by without a `touch`.
class idle_deadline {
 public:
  explicit idle_deadline(any_duration limit) noexcept : limit_(limit.value()) {}

  /// Notes activity. It only reads the clock, leaves the timer alone, and may be called from any loop.
  void touch() noexcept { touched_.store(loop_clock::now(), std::memory_order_relaxed); }

  /// When it passes, unless there is more activity.
  [[nodiscard]] loop_clock::time_point deadline() const noexcept {
    return detail::after(touched_.load(std::memory_order_relaxed), limit_);
  }

 private:
  std::chrono::nanoseconds limit_;
  std::atomic<loop_clock::time_point> touched_{loop_clock::time_point()};
};

namespace detail {

/// The timer of a timeout. When it fires it cancels the inner wait.
class timeout_timer : timer {
 public:
  explicit timeout_timer(time_limit limit) noexcept : timer(&expire), limit_(limit) {}
  explicit timeout_timer(idle_deadline& idle) noexcept : timer(&expire), limit_(nanoseconds()), idle_(&idle) {}

  void take_deadline() noexcept;
  void watch(wait& inner, strand& line) noexcept;

  void stop() noexcept {
    if (linked()) disarm(line_->loop(), *this);
  }

  /// Cancellation from outside beats the timeout, also when it comes second.
  void overrule() noexcept {
    stop();
    expired_ = false;
  }

  [[nodiscard]] bool expired() const noexcept { return expired_; }
  [[nodiscard]] std::string describe(const wait& inner) const;
  [[noreturn]] void fail(const wait& inner) const;

 private:
  static void expire(timer& self) noexcept;

  time_limit limit_;
  idle_deadline* idle_ = nullptr;
  wait* inner_ = nullptr;
  strand* line_ = nullptr;
  connection_id silent_client_ = connection_id::none;
  bool expired_ = false;
};

template <class Inner>
class [[nodiscard]] timeout_wait final : public wrapping_wait<Inner> {
 public:
  template <class Limit>
  timeout_wait(Limit&& limit, Inner&& child)
      : wrapping_wait<Inner>(std::move(child)), timer_(std::forward<Limit>(limit)) {}

  bool start(waiter who) {
    // A plain wait starts in no time, so one that is ready need not pay for the clock.
    if constexpr (Inner::runs_tasks) timer_.take_deadline();
    if (this->inner().start(who)) return true;
    if constexpr (!Inner::runs_tasks) timer_.take_deadline();
    timer_.watch(this->inner(), who.line());
    return false;
  }

  void cancel() noexcept override {
    timer_.overrule();
    this->inner().cancel();
  }

  [[nodiscard]] bool cancelled() noexcept {
    timer_.stop();
    interrupted_ = this->inner().cancelled();
    return interrupted_ && !timer_.expired();
  }

  [[nodiscard]] std::error_code error() noexcept {
    return interrupted_ ? std::make_error_code(std::errc::timed_out) : error_of(this->inner());
  }

  decltype(auto) take() {
    if (interrupted_) timer_.fail(this->inner());
    return this->inner().take();
  }

  [[nodiscard]] std::string describe() const override { return timer_.describe(this->inner()); }

 private:
  timeout_timer timer_;
  bool interrupted_ = false;
};

}  // namespace detail

/// Cancels `awaitable` if it has not ended `limit` after the `co_await`, and waits for its end.
///
/// Gives its value or its error however late, so nothing is lost to a close race.
/// Cancellation: passes to the child, and beats `timed_out`.
/// Throws: `timed_out`, only if the deadline cancelled the child.
/// Returns: `wait<awaited<A>>`.
template <detail::awaitable A>
auto with_timeout(any_duration limit, A&& awaitable) {
  return detail::timeout_wait(detail::time_limit(limit), detail::as_wait(std::forward<A>(awaitable)));
}

/// The same with a point in time.
/// Returns: `wait<awaited<A>>`.
template <detail::awaitable A>
auto with_deadline(any_deadline deadline, A&& awaitable) {
  return detail::timeout_wait(detail::time_limit(deadline), detail::as_wait(std::forward<A>(awaitable)));
}

/// The same with a deadline that activity pushes back. The `co_await` counts as activity.
/// Returns: `wait<awaited<A>>`.
template <detail::awaitable A>
auto with_deadline(idle_deadline& idle, A&& awaitable) {
  return detail::timeout_wait(idle, detail::as_wait(std::forward<A>(awaitable)));
}

}  // namespace gyre
