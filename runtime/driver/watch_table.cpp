#include "driver/watch_table.hpp"

#include "driver/system_calls.hpp"

#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <new>

namespace gyre::detail {
namespace {

constexpr std::uint32_t always_reported = EPOLLERR | EPOLLHUP;

bool is_plain_receive(const io_uring_sqe& sqe) noexcept {
  return sqe.opcode == IORING_OP_RECV && sqe.msg_flags == 0 && sqe.flags == 0 && sqe.len != 0;
}

int socket_option(int fd, int name) noexcept {
  int value = 0;
  socklen_t size = sizeof value;
  return getsockopt(fd, SOL_SOCKET, name, &value, &size) == 0 ? value : -1;
}

bool is_tcp(int fd) noexcept {
  return socket_option(fd, SO_PROTOCOL) == IPPROTO_TCP && socket_option(fd, SO_TYPE) == SOCK_STREAM;
}

bool takes_no_more_datagrams(int fd) noexcept {
  pollfd own{.fd = fd, .events = POLLRDHUP, .revents = 0};
  return socket_option(fd, SO_TYPE) == SOCK_DGRAM && poll(&own, 1, 0) > 0 && (own.revents & POLLRDHUP) != 0;
}

std::uint16_t as_mask(std::uint32_t events) noexcept { return static_cast<std::uint16_t>(events); }

std::uint32_t events_awaited_by(operation& request) noexcept {
  io_uring_sqe sqe{};
  request.prepare(sqe);
  return awaited_events(sqe) | always_reported;
}

}  // namespace

watch_table::watch* watch_table::find(int fd) noexcept {
  const auto number = static_cast<std::size_t>(fd);
  const std::uint32_t place = storage_ && number < storage_->by_number.size() ? storage_->by_number[number] : 0;
  return place != 0 ? &storage_->watches[place - 1] : nullptr;
}

void watch_table::add(int fd) {
  if (!storage_) storage_ = std::make_unique<storage>();
  const auto number = static_cast<std::size_t>(fd);
  if (number >= storage_->by_number.size()) storage_->by_number.resize(number + 1);
  storage_->watches.emplace_back();
  storage_->by_number[number] = static_cast<std::uint32_t>(size());
}

bool watch_table::knows_file(const operation& request, const io_uring_sqe& sqe) noexcept {
  const watch* entry = find(sqe.fd);
  return entry != nullptr && entry->identity != 0 && entry->identity == request.file_identity();
}

bool watch_table::park_if_drained(operation& request, const io_uring_sqe& sqe) noexcept {
  watch* entry = is_plain_receive(sqe) ? find(sqe.fd) : nullptr;
  if (entry == nullptr || !entry->drained || entry->identity != request.file_identity()) return false;
  entry->waiting.push_back(request);
  return true;
}

int watch_table::park(operation& request, const io_uring_sqe& sqe) noexcept {
  try {
    if (find(sqe.fd) == nullptr) add(sqe.fd);
  } catch (const std::bad_alloc&) {
    return ENOMEM;
  }
  watch& entry = *find(sqe.fd);
  const std::uint64_t identity = request.file_identity();
  const bool same_file = identity != 0 && identity == entry.identity;
  if (!same_file) entry.input_shut_down = false;
  const bool receives = sqe.opcode == IORING_OP_RECVMSG || sqe.opcode == IORING_OP_RECV;
  // The event may have come from an earlier owner of the number, which is still open elsewhere.
  if (entry.input_shut_down && receives && takes_no_more_datagrams(sqe.fd)) return EAGAIN;
  const std::uint32_t kept = same_file || !entry.waiting.empty() ? entry.registered : 0;
  const std::uint32_t events = awaited_events(sqe) | always_reported;
  if (!same_file || (events & ~kept) != 0) {
    if (const int failure = kernel_.watch(sqe.fd, kept | events, kept != 0)) return failure;
    entry.identity = identity;
    entry.registered = as_mask(kept | events);
    entry.drained = false;
    if (!same_file) entry.reads = short_read::unknown;
  }
  entry.unheeded = as_mask(entry.unheeded & kept & ~events);
  entry.waiting.push_back(request);
  return 0;
}

void watch_table::note_end(const operation& request, const io_uring_sqe& sqe, int result) noexcept {
  watch* entry = find(sqe.fd);
  if (entry == nullptr || entry->registered == 0 || entry->identity != request.file_identity()) return;
  if (entry->identity == 0) {
    // Once its owner has closed the number, a file that is still open elsewhere could not be taken out of the set.
    if (entry->waiting.empty()) narrow(sqe.fd, *entry, 0);
    return;
  }
  const std::uint32_t events = awaited_events(sqe);
  entry->unheeded = as_mask(entry->unheeded & ~events);
  if (!is_plain_receive(sqe)) return;
  const bool fell_short = result > 0 && static_cast<unsigned>(result) < sqe.len && (events & ~entry->registered) == 0;
  if (fell_short && entry->reads == short_read::unknown) {
    entry->reads = is_tcp(sqe.fd) ? short_read::drains : short_read::proves_nothing;
  }
  entry->drained = fell_short && entry->reads == short_read::drains;
}

void watch_table::wake(int fd, std::uint32_t events, list<operation>& woken) noexcept {
  if (find(fd) == nullptr) return;
  watch& entry = *find(fd);
  entry.drained = false;
  if ((events & (EPOLLRDHUP | EPOLLPRI | always_reported)) != 0) entry.reads = short_read::proves_nothing;
  if ((events & EPOLLRDHUP) != 0) entry.input_shut_down = true;

  std::uint32_t wanted = 0;
  list<operation> waiting;
  waiting.splice(entry.waiting);
  while (!waiting.empty()) {
    operation& request = waiting.pop_front();
    const std::uint32_t awaited = events_awaited_by(request);
    wanted |= awaited;
    ((events & awaited) != 0 ? woken : entry.waiting).push_back(request);
  }

  const std::uint32_t unheeded = events & entry.registered & ~wanted;
  if ((unheeded & entry.unheeded) != 0) return narrow(fd, entry, wanted);
  entry.unheeded = as_mask(entry.unheeded | unheeded);
}

void watch_table::narrow(int fd, watch& entry, std::uint32_t events) noexcept {
  if (events == 0) {
    kernel_.forget(fd);
  } else {
    kernel_.watch(fd, events, true);  // If this fails, more is reported than is needed.
  }
  entry.registered = as_mask(events);
  entry.unheeded = 0;
  entry.drained = false;
}

}  // namespace gyre::detail
