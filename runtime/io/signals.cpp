#include <gyre/io/signals.hpp>

#include <gyre/core/errors.hpp>
#include <gyre/io/stream_waits.hpp>
#include "io/descriptor.hpp"
#include "io/signal_relay.hpp"

#include <fmt/format.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <stdexcept>

namespace gyre {
namespace {

using detail::signal_relay;

signal_relay::mask mask_of(std::initializer_list<int> signals) {
  // The first two cannot be caught. The rest come from an instruction that would fault again when a handler returned.
  constexpr std::array unfit{SIGKILL, SIGSTOP, SIGSEGV, SIGBUS, SIGFPE, SIGILL};
  if (signals.size() == 0) throw std::invalid_argument("a signal_set needs at least one signal");
  signal_relay::mask mask = 0;
  for (const int signal : signals) {
    struct sigaction current{};
    if (signal < 1 || signal > 64 || sigaction(signal, nullptr, &current) != 0 ||
        std::ranges::find(unfit, signal) != unfit.end()) {
      throw std::invalid_argument(fmt::format(
          "signal {} cannot be awaited; it must be between 1 and 64, and not SIGKILL, SIGSTOP or a fault", signal));
    }
    mask |= signal_relay::mask{1} << (signal - 1);
  }
  return mask;
}

std::shared_ptr<detail::descriptor> open_event(std::initializer_list<int> signals) {
  detail::unique_fd event(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC));
  if (!event) detail::throw_errno(errno, "eventfd for a signal_set");
  return detail::descriptor::make(std::move(event), fmt::format("signals {}", fmt::join(signals, ", ")));
}

}  // namespace

/// The eventfd is readable whenever a signal is waiting to be taken.
class signal_set::subscription {
 public:
  explicit subscription(std::initializer_list<int> signals)
      : event_(open_event(signals)), relay_(signal_relay::open(mask_of(signals), event_->fd())) {}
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

 private:
  int take() noexcept {
    eventfd_t unused = 0;
    eventfd_read(event_->fd(), &unused);
    const int signal = relay_.take();
    if (signal != 0) eventfd_write(event_->fd(), 1);  // There may be another.
    return signal;
  }

  std::shared_ptr<detail::descriptor> event_;
  signal_relay& relay_;
};

signal_set::signal_set(std::initializer_list<int> signals) : subscription_(std::make_shared<subscription>(signals)) {}

task<int> signal_set::wait() {
  if (!subscription_) detail::throw_misuse("this signal_set was moved from");
  return subscription::wait(subscription_, subscription_->event());
}

task<int> detail::wait_once(signal_set signals) { co_return co_await signals.wait(); }

}  // namespace gyre
