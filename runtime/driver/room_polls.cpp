#include "driver/room_polls.hpp"

#include <poll.h>
#include <sys/epoll.h>

#include <cerrno>
#include <new>

namespace gyre::detail {

void room_polls::track_if_needed(operation& request, const io_uring_sqe& sqe) noexcept {
  if (sqe.opcode == IORING_OP_POLL_ADD && sqe.poll_events == POLLOUT) tracked_.push_back(request);
}

void room_polls::note_cancel(operation& request) noexcept {
  if (request.linked() && !watchers_.contains(&request)) request.unlink();
}

int room_polls::on_completion(operation& request, int& result) noexcept {
  request.unlink();
  if (const auto watcher = watchers_.extract(&request)) {
    epoll_event seen{.events = EPOLLOUT, .data = {}};
    if (result >= 0 && epoll_wait(watcher.mapped().get(), &seen, 1, 0) >= 0) result = static_cast<int>(seen.events);
    return -1;
  }
  if (result != POLLRDHUP) return -1;

  io_uring_sqe original{};
  request.prepare(original);
  unique_fd watcher(epoll_create1(EPOLL_CLOEXEC));
  epoll_event wanted{.events = EPOLLOUT, .data = {}};
  if (!watcher || epoll_ctl(watcher.get(), EPOLL_CTL_ADD, original.fd, &wanted) != 0) {
    result = -errno;
    return -1;
  }
  try {
    const int fd = watchers_.emplace(&request, std::move(watcher)).first->second.get();
    tracked_.push_back(request);
    return fd;
  } catch (const std::bad_alloc&) {
    result = -ENOMEM;
    return -1;
  }
}

}  // namespace gyre::detail
