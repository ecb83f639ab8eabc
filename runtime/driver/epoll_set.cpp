#include "driver/epoll_set.hpp"

#include <gyre/base/errors.hpp>

#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace gyre::detail {
namespace {

[[noreturn]] void refuse(int failure) {
  const char* cure = "";
  if (failure == EMFILE || failure == ENFILE) cure = "close some descriptors, or raise their limit (ulimit -n)";
  if (failure == ENOSPC) cure = "raise the sysctl fs.epoll.max_user_watches";
  throw_errno(failure, "cannot make a loop's descriptors", cure);
}

}  // namespace

unique_fd driver_descriptor(int returned) {
  unique_fd made = new_descriptor(returned);
  if (!made) refuse(errno);
  return made;
}

void epoll_set::watch_own(int fd) {
  if (const int failure = watch(fd, EPOLLIN, false)) refuse(failure);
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

bool epoll_set::collect(bool wait_for_one) noexcept {
  if (collected_ != 0) return true;
  const int count = epoll_wait(epoll_.get(), events_.data(), static_cast<int>(events_.size()), wait_for_one ? -1 : 0);
  if (count < 0 && errno != EINTR) {
    abort_with("epoll_wait: " + std::system_category().message(errno) + "; this loop cannot go on");
  }
  collected_ = static_cast<std::size_t>(std::max(count, 0));
  return collected_ != 0;
}

}  // namespace gyre::detail
