#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "../posix.hpp"

namespace bench {

/// What is sent and expected: a fixed request and its reply, or else changing bytes and their echo.
struct traffic {
  std::size_t echo_size = 0;
  std::string_view request{};
  std::string_view reply{};
};

/// A connection to a server, with at most one message in flight. Only the constructor blocks.
class connection {
 public:
  /// Connects to `port` on 127.0.0.1, within a few seconds or not at all.
  connection(std::uint16_t port, const traffic& wanted);

  [[nodiscard]] int native_handle() const { return socket_.get(); }

  /// Begins to send a message. The content of one to be echoed follows from `serial`.
  void start(std::uint64_t serial);

  /// Sends and receives what it can, reading into `scratch`. Returns true if that completed the reply.
  ///
  /// Throws if the server closes the connection or returns any byte that is not expected.
  [[nodiscard]] bool advance(std::span<std::byte> scratch);

 private:
  void stamp(std::uint64_t word, std::size_t stride);
  void send_rest();

  descriptor socket_;
  std::vector<char> message_;
  std::string_view fixed_reply_;
  std::size_t sent_ = 0;
  std::size_t received_ = 0;
};

}  // namespace bench
