#include "connection.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include <fmt/core.h>

namespace bench {
namespace {

constexpr timeval connect_timeout{.tv_sec = 5, .tv_usec = 0};

// Closing resets, or thousands of connections in TIME_WAIT would slow the next run's search for ports.
constexpr linger reset_on_close{.l_onoff = 1, .l_linger = 0};

// Each message changes one word in so many bytes, because changing all of a large one would cost more than its echo.
constexpr std::size_t stamp_stride = 256;

// Every step can be undone, so different serials begin with different words. The multiplier is any odd number.
std::uint64_t scramble(std::uint64_t word) {
  word = (word + 1) * 0x9e37'79b9'7f4a'7c15;
  return word ^ (word >> 29);
}

}  // namespace

connection::connection(std::uint16_t port, const traffic& wanted)
    : socket_(open_tcp_socket()), message_(wanted.request.begin(), wanted.request.end()), fixed_reply_(wanted.reply) {
  if (fixed_reply_.empty()) message_.resize(wanted.echo_size);
  stamp(0, sizeof(std::uint64_t));
  checked(::setsockopt(socket_.get(), SOL_SOCKET, SO_LINGER, &reset_on_close, sizeof reset_on_close), "setsockopt");
  checked(::setsockopt(socket_.get(), SOL_SOCKET, SO_SNDTIMEO, &connect_timeout, sizeof connect_timeout), "setsockopt");
  const auto address = loopback_address(port);
  if (::connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    const int error = errno == EINPROGRESS ? ETIMEDOUT : errno;
    throw std::system_error(error, std::generic_category(), fmt::format("connect 127.0.0.1:{}", port));
  }
}

void connection::stamp(std::uint64_t word, std::size_t stride) {
  for (std::size_t at = 0; fixed_reply_.empty() && at < message_.size(); at += stride) {
    word = scramble(word);
    std::memcpy(&message_[at], &word, std::min(sizeof word, message_.size() - at));
  }
}

void connection::start(std::uint64_t serial) {
  stamp(serial, stamp_stride);
  sent_ = 0;
  received_ = 0;
  send_rest();
}

bool connection::advance(std::span<std::byte> scratch) {
  send_rest();
  const auto expected = fixed_reply_.empty() ? std::string_view(message_.data(), sent_) : fixed_reply_;
  for (;;) {
    const auto result = ::recv(socket_.get(), scratch.data(), scratch.size(), MSG_DONTWAIT);
    if (result < 0 && errno == EAGAIN) return false;
    if (result < 0) throw std::system_error(errno, std::generic_category(), "recv");
    if (result == 0) throw std::runtime_error("the server closed a connection");

    const auto size = static_cast<std::size_t>(result);
    if (size > expected.size() - received_) throw std::runtime_error("the server returned more bytes than expected");
    if (std::memcmp(scratch.data(), &expected[received_], size) != 0) {
      throw std::runtime_error("the server returned bytes that differ from those expected");
    }
    received_ += size;
    if (received_ == expected.size() && sent_ == message_.size()) return true;
  }
}

void connection::send_rest() {
  while (sent_ < message_.size()) {
    const auto result = ::send(socket_.get(), &message_[sent_], message_.size() - sent_, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (result < 0 && errno == EAGAIN) return;
    if (result < 0) throw std::system_error(errno, std::generic_category(), "send");
    sent_ += static_cast<std::size_t>(result);
  }
}

}  // namespace bench
