#pragma once

#include <gyre/base/clock.hpp>
#include <gyre/detail/loop/timer.hpp>
#include <gyre/detail/task/basic_wait.hpp>

#include <string>

namespace gyre::detail {

/// A deadline, or a delay that becomes one when its wait starts.
class time_limit {
 public:
  explicit time_limit(any_duration delay) noexcept : amount_(delay.value()), relative_(true) {}
  explicit time_limit(any_deadline when) noexcept : amount_(when.value().time_since_epoch()), relative_(false) {}

  [[nodiscard]] instant deadline_from(instant now) const noexcept {
    return relative_ ? after(now, amount_) : instant(amount_);
  }
  [[nodiscard]] instant deadline() const noexcept { return deadline_from(relative_ ? loop_clock::now() : instant()); }

 private:
  nanoseconds amount_;
  bool relative_;
};

class [[nodiscard]] sleep_wait final : public basic_wait, timer {
 public:
  explicit sleep_wait(time_limit limit) noexcept : timer(&wake), limit_(limit) {}

  bool start(waiter who) noexcept;
  void take() const noexcept {}
  void cancel() noexcept override;
  [[nodiscard]] std::string describe() const override;

 private:
  static void wake(timer& self) noexcept;

  time_limit limit_;
};

}  // namespace gyre::detail
