#include <gyre/process/signals.hpp>

#include <gyre/base/errors.hpp>
#include <gyre/detail/net/stream_waits.hpp>
#include <gyre/flow/shield.hpp>
#include <gyre/loop/sleep.hpp>
#include "io/descriptor.hpp"
#include "os/sys.hpp"
#include "process/signal_relay.hpp"

#include <fmt/ranges.h>
#include <sys/eventfd.h>

#include <cerrno>

namespace gyre {
namespace {

using detail::signal_relay;

std::shared_ptr<detail::descriptor> open_event(std::initializer_list<int> signals) {
  detail::unique_fd event = detail::new_descriptor(sys::eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC));
  if (!event) detail::throw_errno(errno, "eventfd for a signal_set");
  return detail::descriptor::make(std::move(event),
                                  fmt::format("signals {}", fmt::join(signals.begin(), signals.end(), ", ")));
}

}  // namespace

/// The eventfd is readable whenever a signal is waiting to be taken.
class signal_set::subscription {
 public:
  explicit subscription(std::initializer_list<int> signals)
      : event_(open_event(signals)), relay_(signal_relay::open(signal_relay::mask_of(signals), event_->fd())) {}
  subscription(subscription&&) = delete;
  ~subscription() {
    relay_.close();
    event_->close();
  }

  /// The relay is reached through `self`, which a set that is destroyed during the wait leaves expired.
  static task<int> wait(std::weak_ptr<subscription> self, std::shared_ptr<detail::descriptor> event) {
    while (true) {
      co_await detail::readiness_wait(event, detail::direction::reading);
      const auto alive = self.lock();
      const int signal = alive ? alive->take() : 0;
      if (signal != 0) co_return signal;
    }
  }

  [[nodiscard]] const std::shared_ptr<detail::descriptor>& event() const noexcept { return event_; }

  int take() noexcept {
    eventfd_t unused = 0;
    sys::eventfd_read(event_->fd(), &unused);
    const int signal = relay_.take();
    if (signal != 0) sys::eventfd_write(event_->fd(), 1);  // There may be another.
    return signal;
  }

 private:
  std::shared_ptr<detail::descriptor> event_;
  signal_relay& relay_;
};

signal_set::signal_set(std::initializer_list<int> signals) : subscription_(std::make_shared<subscription>(signals)) {}

task<int> signal_set::wait() {
  if (!subscription_) detail::throw_misuse("this signal_set was moved from");
  return subscription::wait(subscription_, subscription_->event());
}

int signal_set::try_take() noexcept { return subscription_ ? subscription_->take() : 0; }

task<int> detail::wait_once(signal_set signals) {
  int signal = 0;
  try {
    signal = co_await signals.wait();
  } catch (const cancelled&) {
    signal = signals.try_take();  // There is no next wait to leave it for.
    if (signal == 0) throw;
  }
  // Tools such as timeout(1) signal a process and then its group, and the second would meet the default action.
  if (signal == SIGTERM || signal == SIGINT) co_await shield(sleep_for(std::chrono::milliseconds(20)));
  co_return signal;
}

}  // namespace gyre
