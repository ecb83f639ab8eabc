// Batches use `recvmmsg` and `sendmmsg`, which io_uring has no request for.

#include <gyre/detail/net/datagram_waits.hpp>

#include "io/descriptor.hpp"
#include "net/sockets.hpp"
#include "os/sys.hpp"

#include <fmt/core.h>
#include <liburing.h>
#include <netinet/in.h>
#include <netinet/udp.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace gyre::detail {
namespace {

/// Also the most segments that every kernel takes in one message.
constexpr std::size_t max_batch = 64;
constexpr std::size_t max_payload = 65'507;

void describe_receive(msghdr& message, const mutable_bytes& buffer, native_address& sender) noexcept {
  message.msg_name = sender.data();
  message.msg_namelen = sizeof sender;
  message.msg_iov = as_iovec(&buffer);
  message.msg_iovlen = 1;
}

datagram received(std::size_t full_size, mutable_bytes buffer, const native_address& sender) {
  return {std::min(full_size, buffer.size()), full_size,
          endpoint::from_native(reinterpret_cast<const sockaddr*>(sender.data()), sizeof sender)};
}

void describe_send(msghdr& message, const outgoing_datagram& outgoing) noexcept {
  if (outgoing.receiver) {
    message.msg_name = const_cast<sockaddr*>(outgoing.receiver->native());
    message.msg_namelen = outgoing.receiver->native_size();
  }
  message.msg_iov = as_iovec(&outgoing.bytes);
  message.msg_iovlen = 1;
}

std::string sending(const outgoing_datagram& outgoing, const descriptor* socket) {
  return fmt::format("send {} bytes to {} from {}", outgoing.bytes.size(),
                     outgoing.receiver ? outgoing.receiver->to_string() : "the connected peer", name_of(socket));
}

/// A kernel that does not know the option would ignore it, and send one long datagram.
bool kernel_segments(int socket) noexcept {
  static const bool known = [socket] {
    int size = 0;
    socklen_t length = sizeof size;
    return sys::getsockopt(socket, SOL_UDP, UDP_SEGMENT, &size, &length) == 0;
  }();
  return known;
}

/// How many datagrams at the front can be one message that the kernel cuts up.
std::size_t run_length(std::span<const outgoing_datagram> batch) noexcept {
  const outgoing_datagram& first = batch.front();
  const std::size_t most = first.bytes.empty() ? 1 : std::min(batch.size(), max_payload / first.bytes.size());
  std::size_t length = 1;
  while (length < most && batch[length].bytes.size() == first.bytes.size() &&
         batch[length].receiver == first.receiver) {
    ++length;
  }
  return length;
}

struct alignas(cmsghdr) segment_option {
  void attach(msghdr& message, std::size_t size) noexcept {
    bytes = {};
    message.msg_control = bytes.data();
    message.msg_controllen = bytes.size();
    const auto value = static_cast<std::uint16_t>(size);
    auto* header = new (bytes.data()) cmsghdr{};
    header->cmsg_len = CMSG_LEN(sizeof value);
    header->cmsg_level = SOL_UDP;
    header->cmsg_type = UDP_SEGMENT;
    std::memcpy(bytes.data() + CMSG_LEN(0), &value, sizeof value);
  }

  std::array<std::byte, CMSG_SPACE(sizeof(std::uint16_t))> bytes;
};

int send_batch(int socket, std::span<const outgoing_datagram> batch, bool segmenting) noexcept {
  std::array<mmsghdr, max_batch> messages;
  std::array<segment_option, max_batch> options;
  std::array<iovec, max_batch> pieces;
  std::ranges::transform(batch, pieces.begin(), [](const outgoing_datagram& each) {
    return iovec{const_cast<std::byte*>(each.bytes.data()), each.bytes.size()};
  });

  unsigned count = 0;
  for (std::size_t next = 0; next < batch.size(); ++count) {
    msghdr& message = (messages[count] = {}).msg_hdr;
    describe_send(message, batch[next]);
    message.msg_iov = &pieces[next];
    message.msg_iovlen = segmenting ? run_length(batch.subspan(next)) : 1;
    if (message.msg_iovlen > 1) options[count].attach(message, batch[next].bytes.size());
    next += message.msg_iovlen;
  }

  const int sent = as_completion(sys::sendmmsg(socket, messages.data(), count, MSG_NOSIGNAL));
  if (sent < 0) return sent;
  std::size_t datagrams = 0;
  for (const mmsghdr& each : std::span(messages).first(static_cast<std::size_t>(sent)))
    datagrams += each.msg_hdr.msg_iovlen;
  return static_cast<int>(datagrams);
}

}  // namespace

// With MSG_TRUNC the result is the length as sent.
void receive_datagram_wait::prepare_on(int fd, io_uring_sqe& sqe) noexcept {
  msghdr& message = fresh_message(header_);
  describe_receive(message, buffer_, sender_);
  io_uring_prep_recvmsg(&sqe, fd, &message, MSG_TRUNC);
}

// Once the socket is shut down for reading, Linux 6.1 answers with what looks like an empty datagram from nobody.
void receive_datagram_wait::complete(int result, std::uint32_t flags) noexcept {
  descriptor_wait::complete(result == 0 && sender_ == native_address() ? -ESHUTDOWN : result, flags);
}

datagram receive_datagram_wait::take() const {
  return received(static_cast<std::size_t>(checked_result()), buffer_, sender_);
}

void send_datagram_wait::prepare_on(int fd, io_uring_sqe& sqe) noexcept {
  if (!outgoing_.receiver) {
    return io_uring_prep_send(&sqe, fd, outgoing_.bytes.data(), std::min(outgoing_.bytes.size(), max_transfer),
                              MSG_NOSIGNAL);
  }
  msghdr& message = fresh_message(header_);
  describe_send(message, outgoing_);
  io_uring_prep_sendmsg(&sqe, fd, &message, MSG_NOSIGNAL);
}

std::string send_datagram_wait::action() const { return sending(outgoing_, target().get()); }

int receive_many_wait::attempt(int fd) noexcept {
  std::array<mmsghdr, max_batch> messages;
  std::array<native_address, max_batch> senders;
  const std::size_t wanted = std::min(places_.size(), max_batch);
  for (std::size_t index = 0; index < wanted; ++index) {
    describe_receive((messages[index] = {}).msg_hdr, places_[index].buffer, senders[index]);
  }
  const int count =
      as_completion(sys::recvmmsg(fd, messages.data(), static_cast<unsigned>(wanted), MSG_TRUNC, nullptr));
  for (std::size_t index = 0; std::cmp_less(index, count); ++index) {
    static_cast<datagram&>(places_[index]) = received(messages[index].msg_len, places_[index].buffer, senders[index]);
  }
  return count;
}

// Unlike a poll, a look at the next datagram does not end for an entry of the error queue.
void receive_many_wait::prepare_on(int fd, io_uring_sqe& sqe) noexcept {
  if (!avoids_ring()) return prepare_readiness(sqe);
  io_uring_prep_recv(&sqe, fd, nullptr, 0, MSG_PEEK);
}

int send_many_wait::attempt(int fd) noexcept {
  const auto batch = batch_.first(std::min(batch_.size(), max_batch));
  const int sent = send_batch(fd, batch, kernel_segments(fd));
  // Segments have to fit the route's MTU, and some devices cannot take them.
  return sent == -EINVAL || sent == -EMSGSIZE || sent == -EIO ? send_batch(fd, batch, false) : sent;
}

std::string send_many_wait::action() const {
  return sending(batch_.empty() ? outgoing_datagram() : batch_.front(), target().get());
}

}  // namespace gyre::detail
