// Waits in `epoll_wait`, with an eventfd for a doorbell and a timerfd for an alarm. `epoll_wait` itself counts in
// milliseconds, and `epoll_pwait2` is missing before Linux 5.11 and may be late by a thousandth of the wait.

#include "base/real_time.hpp"
#include "driver/io_driver.hpp"
#include "driver/plain_requests.hpp"

#include <sys/eventfd.h>
#include <sys/timerfd.h>

#include <algorithm>

namespace gyre::detail {
namespace {

using namespace std::chrono_literals;

class epoll_driver final : public io_driver {
 public:
  // The doorbell and the alarm are never read: each write or expiry is an edge of its own.
  explicit epoll_driver(const driver_settings& settings) : requests_(*this, settings), hosted_(settings.hosted) {
    kernel_.watch_own(doorbell_.get());
    kernel_.watch_own(alarm_.get());
  }

  [[nodiscard]] driver kind() const noexcept override { return driver::epoll; }

  void submit(operation& request) noexcept override { requests_.submit(request); }

  void cancel(operation& request) noexcept override { requests_.cancel(request); }

  bool has_events() noexcept override { return requests_.has_queued() || (requests_.any_parked() && look()); }

  bool poll() noexcept override {
    if (hosted_ || (requests_.any_parked() && real_now() >= next_look_)) look();
    if (!requests_.has_queued()) return false;
    requests_.carry_out();
    return true;
  }

  void wait(nanoseconds timeout) noexcept override {
    const bool sleeps = timeout > 0ns && requests_.allows_sleep();
    if (sleeps) set_alarm(timeout);
    kernel_.collect(sleeps);
    requests_.carry_out();
  }

  void collect_all() noexcept override { requests_.collect_all(); }

  void ring() noexcept override { eventfd_write(doorbell_.get(), 1); }

  [[nodiscard]] int native_handle() const noexcept override { return kernel_.fd(); }

 private:
  /// Asking the kernel is a system call even if nothing has happened, so a loop that has other work asks only so often.
  static constexpr nanoseconds time_between_looks = 25us;

  /// A loop that sleeps again and again towards one deadline gives it as timeouts that add up a little differently.
  static constexpr nanoseconds same_deadline = 5us;

  bool look() noexcept {
    next_look_ = real_now() + time_between_looks;
    return kernel_.collect(false);
  }

  void set_alarm(nanoseconds timeout) noexcept {
    const instant now = real_now();
    const instant due = after(now, timeout);
    if (alarm_at_ <= now) alarm_at_ = never;
    if (std::chrono::abs(due - alarm_at_) < same_deadline) return;
    alarm_at_ = due;
    itimerspec setting{};  // Zero turns it off.
    if (due != never) setting.it_value = {.tv_sec = timeout / 1s, .tv_nsec = (timeout % 1s).count()};
    timerfd_settime(alarm_.get(), 0, &setting, nullptr);
  }

  plain_requests requests_;
  epoll_set& kernel_ = requests_.kernel();
  unique_fd doorbell_ = driver_descriptor(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC));
  unique_fd alarm_ = driver_descriptor(timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC));
  instant alarm_at_ = never;
  const bool hosted_;
  instant next_look_;
};

}  // namespace

std::unique_ptr<io_driver> make_epoll_driver(const driver_settings& settings) {
  return std::make_unique<epoll_driver>(settings);
}

}  // namespace gyre::detail
