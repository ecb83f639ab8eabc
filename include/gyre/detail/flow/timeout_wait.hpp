#pragma once

#include <gyre/base/clock.hpp>
#include <gyre/detail/future/as_wait.hpp>
#include <gyre/detail/loop/timer.hpp>
#include <gyre/flow/idle_deadline.hpp>
#include <gyre/loop/sleep.hpp>

#include <string>
#include <system_error>
#include <utility>

namespace gyre::detail {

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

}  // namespace gyre::detail
