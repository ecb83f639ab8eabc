#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "../posix.hpp"

namespace bench {

/// A connection to an echo server, with at most one message in flight. Only the constructor blocks.
class connection {
 public:
  /// Connects to `port` on 127.0.0.1, within a few seconds or not at all.
  connection(std::uint16_t port, std::size_t message_size);

  [[nodiscard]] int native_handle() const { return socket_.get(); }

  /// Begins to send a message whose content follows from `serial`.
  void start(std::uint64_t serial);

  /// Sends and receives what it can, reading into `scratch`. Returns true if that completed the echo.
  ///
  /// Throws if the server closes the connection or returns any byte that was not sent.
  [[nodiscard]] bool advance(std::span<std::byte> scratch);

 private:
  void send_rest();

  descriptor socket_;
  std::vector<std::byte> message_;
  std::size_t sent_ = 0;
  std::size_t echoed_ = 0;
};

}  // namespace bench
