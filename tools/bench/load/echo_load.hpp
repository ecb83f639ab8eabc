#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "../posix.hpp"
#include "connection.hpp"

namespace bench {

/// Many connections, each with at most one message in flight. It never sleeps, so its own wake-ups are not measured.
class echo_load {
 public:
  echo_load(std::uint16_t port, std::size_t connections, const traffic& wanted);

  /// Starts a message on every connection.
  void start();

  /// Follows each echo with a new message for `seconds`. Returns the number of echoes.
  [[nodiscard]] std::uint64_t sustain(double seconds);

  /// Starts `count` messages, evenly at `rate` a second, whether or not the server keeps up. One that finds no
  /// connection free waits for one. Returns the seconds that each took, counted from when it was due.
  [[nodiscard]] std::vector<double> offer(std::size_t count, double rate);

  /// Waits for the messages in flight. Throws if any has not come back within a few seconds.
  void drain();

 private:
  /// Serves the connections that are ready, and calls `on_echo` for each whose message is back.
  template <typename F>
  void poll(F on_echo);

  descriptor epoll_;
  std::vector<connection> connections_;
  std::vector<std::byte> scratch_;
  std::uint64_t serial_ = 0;
};

}  // namespace bench
