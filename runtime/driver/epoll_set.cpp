#include "driver/epoll_set.hpp"

#include <gyre/core/errors.hpp>
#include "core/real_time.hpp"

#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace gyre::detail {
namespace {

using namespace std::chrono_literals;

/// A loop that sleeps again and again towards one deadline gives it as timeouts that add up a little differently.
constexpr nanoseconds same_deadline = 5us;

[[noreturn]] void refuse(int failure) {
  const char* cure = "";
  if (failure == EMFILE || failure == ENFILE) cure = "close some descriptors, or raise their limit (ulimit -n)";
  if (failure == ENOSPC) cure = "raise the sysctl fs.epoll.max_user_watches";
  throw_errno(failure, "cannot create an epoll instance", cure);
}

unique_fd checked(int fd) {
  if (fd < 0) refuse(errno);
  return unique_fd(fd);
}

}  // namespace

// The doorbell and the alarm are never read: each write or expiry is an edge of its own.
epoll_set::epoll_set()
    : epoll_(checked(epoll_create1(EPOLL_CLOEXEC))),
      doorbell_(checked(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC))),
      alarm_(checked(timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC))) {
  for (const int own : {doorbell_.get(), alarm_.get()}) {
    if (const int failure = watch(own, EPOLLIN, false)) refuse(failure);
  }
}

int epoll_set::watch(int fd, std::uint32_t events, bool probably_watched) noexcept {
  epoll_event wanted{.events = events | EPOLLET, .data = {}};
  wanted.data.fd = fd;
  const auto control = [&](bool watched) {
    return epoll_ctl(epoll_.get(), watched ? EPOLL_CTL_MOD : EPOLL_CTL_ADD, fd, &wanted) == 0 ? 0 : errno;
  };
  const int failure = control(probably_watched);
  return failure == EEXIST || failure == ENOENT ? control(!probably_watched) : failure;
}

// Another thread may be closing the number, and then this fails harmlessly. TSan reports that if it sees the call.
void epoll_set::forget(int fd) noexcept { syscall(SYS_epoll_ctl, epoll_.get(), EPOLL_CTL_DEL, fd, nullptr); }

void epoll_set::ring() const noexcept { eventfd_write(doorbell_.get(), 1); }

bool epoll_set::collect(nanoseconds timeout) noexcept {
  if (has_collected()) return true;
  const bool sleeps = timeout > 0ns;
  if (sleeps) set_alarm(after(real_now(), timeout));
  const int count = epoll_wait(epoll_.get(), events_.data(), static_cast<int>(events_.size()), sleeps ? -1 : 0);
  if (count < 0 && errno != EINTR) {
    abort_with("epoll_wait: " + std::system_category().message(errno) + "; this loop cannot go on");
  }
  collected_ = static_cast<std::size_t>(std::max(count, 0));
  return has_collected();
}

void epoll_set::set_alarm(instant due) noexcept {
  if (std::chrono::abs(due - alarm_at_) < same_deadline) return;
  alarm_at_ = due;
  itimerspec setting{};  // Zero turns it off.
  if (due != never) {
    const nanoseconds left = std::max(due - real_now(), 1ns);
    setting.it_value = {.tv_sec = left / 1s, .tv_nsec = (left % 1s).count()};
  }
  timerfd_settime(alarm_.get(), 0, &setting, nullptr);
}

}  // namespace gyre::detail
