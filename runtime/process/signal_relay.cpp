#include "process/signal_relay.hpp"

#include "base/immortal.hpp"
#include "os/blocking.hpp"
#include "os/sys.hpp"

#include <fmt/core.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <csignal>
#include <mutex>
#include <stdexcept>

namespace gyre::detail {
namespace {

constinit std::atomic<signal_relay*> first_relay{nullptr};

struct dispositions {
  struct entry {
    int users = 0;
    struct sigaction earlier{};
  };

  std::mutex mutex;
  std::array<entry, 64> by_bit;
  sigset_t mask_before_fork{};
};

template <class Visitor>
void for_each_bit(signal_relay::mask signals, Visitor visit) {
  for (; signals != 0; signals &= signals - 1) visit(std::countr_zero(signals));
}

}  // namespace

signal_relay::mask signal_relay::mask_of(std::initializer_list<int> signals) {
  // The first two cannot be caught. The rest come from an instruction that would fault again when a handler returned.
  constexpr std::array unfit{SIGKILL, SIGSTOP, SIGSEGV, SIGBUS, SIGFPE, SIGILL};
  if (signals.size() == 0) throw std::invalid_argument("a signal_set needs at least one signal");
  mask bits = 0;
  for (const int signal : signals) {
    struct sigaction current{};
    if (signal < 1 || signal > 64 || sys::sigaction(signal, nullptr, &current) != 0 ||
        std::ranges::find(unfit, signal) != unfit.end()) {
      throw std::invalid_argument(fmt::format(
          "signal {} cannot be awaited; it must be between 1 and 64, and not SIGKILL, SIGSTOP or a fault", signal));
    }
    bits |= mask{1} << (signal - 1);
  }
  return bits;
}

// All atomics here are sequentially consistent: either `close` sees the handler inside, or the handler sees no wish.
void signal_relay::handle(int signal) noexcept {
  const int interrupted_errno = errno;
  const mask bit = mask{1} << (signal - 1);
  for (signal_relay* each = first_relay; each != nullptr; each = each->next_) {
    ++each->handlers_inside_;
    if ((each->wanted_ & bit) != 0) {
      each->caught_ |= bit;
      sys::eventfd_write(each->event_fd_, 1);
    }
    --each->handlers_inside_;
  }
  errno = interrupted_errno;
}

// A signal that reached the child before it has the earlier dispositions back would be swallowed, so it is blocked.
void signal_relay::hold_for_fork() noexcept {
  auto& table = immortal<dispositions>();
  table.mutex.lock();
  sigset_t all{};
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &table.mask_before_fork);
}

void signal_relay::go_on_after_fork() noexcept {
  auto& table = immortal<dispositions>();
  const sigset_t usual = table.mask_before_fork;
  table.mutex.unlock();
  pthread_sigmask(SIG_SETMASK, &usual, nullptr);
}

void signal_relay::forget_in_child() noexcept {
  for (signal_relay* each = first_relay; each != nullptr; each = each->next_) {
    each->stop_catching();
    each->handlers_inside_ = 0;
  }
  go_on_after_fork();
}

void signal_relay::stop_catching() noexcept {
  for_each_bit(wanted_, [](int bit) {
    auto& entry = immortal<dispositions>().by_bit[static_cast<std::size_t>(bit)];
    if (--entry.users == 0) sys::sigaction(bit + 1, &entry.earlier, nullptr);
  });
  wanted_ = 0;
}

signal_relay& signal_relay::open(mask signals, int event_fd) {
  [[maybe_unused]] static const int registered = pthread_atfork(&hold_for_fork, &go_on_after_fork, &forget_in_child);
  auto& table = immortal<dispositions>();
  const std::lock_guard lock(table.mutex);
  signal_relay* relay = first_relay;
  while (relay != nullptr && relay->in_use_) relay = relay->next_;
  if (relay == nullptr) {
    relay = new signal_relay;
    relay->next_ = first_relay;
    first_relay = relay;
  }
  relay->in_use_ = true;
  relay->event_fd_ = event_fd;
  relay->caught_ = 0;
  relay->next_bit_ = 0;
  relay->wanted_ = signals;

  struct sigaction action{};
  action.sa_handler = &handle;
  action.sa_flags = SA_RESTART;
  for_each_bit(signals, [&](int bit) {
    auto& entry = table.by_bit[static_cast<std::size_t>(bit)];
    if (entry.users++ == 0) sys::sigaction(bit + 1, &action, &entry.earlier);
  });
  return *relay;
}

void signal_relay::close() noexcept {
  auto& table = immortal<dispositions>();
  const std::lock_guard lock(table.mutex);
  stop_catching();
  while (handlers_inside_ != 0) yield_thread();
  in_use_ = false;
}

int signal_relay::take() noexcept {
  const mask caught = caught_;
  if (caught == 0) return 0;
  const int first = next_bit_;
  const int bit = (first + std::countr_zero(std::rotr(caught, first))) % 64;
  next_bit_ = bit + 1;
  caught_ &= ~(mask{1} << bit);
  return bit + 1;
}

}  // namespace gyre::detail
