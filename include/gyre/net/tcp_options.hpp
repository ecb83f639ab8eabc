#pragma once

#include <gyre/io/endpoint.hpp>

#include <chrono>
#include <limits>
#include <optional>

namespace gyre {

/// For `tcp_stream::connect`.
struct connect_options {
  /// Where to connect from; the kernel chooses by default.
  std::optional<endpoint> local = std::nullopt;

  /// With several addresses, how long one attempt has before the next starts beside it. At least 10 ms.
  std::chrono::milliseconds attempt_delay{250};
};

/// For `tcp_listener::bind`.
struct listen_options {
  /// `SO_REUSEPORT`: several listeners bind the same address, and the kernel spreads connections over them.
  bool reuse_port = false;

  /// Whether an IPv6 address such as `[::]` leaves IPv4 to another listener.
  bool v6_only = false;

  /// How many connections may wait to be accepted. The kernel caps it at `net.core.somaxconn`.
  int backlog = std::numeric_limits<int>::max();
};

/// After `idle` without traffic the kernel probes the peer every `interval`, and gives up after `probes` of them.
struct keep_alive_options {
  std::chrono::seconds idle{60};
  std::chrono::seconds interval{10};
  int probes = 6;
};

}  // namespace gyre
