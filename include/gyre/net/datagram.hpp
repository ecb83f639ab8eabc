#pragma once

#include <gyre/io/bytes.hpp>
#include <gyre/io/endpoint.hpp>

#include <cstddef>
#include <optional>

namespace gyre {

/// What is known of a datagram that has been received.
struct datagram {
  std::size_t size = 0;       ///< How many of its bytes are in the buffer.
  std::size_t full_size = 0;  ///< How many were sent.
  endpoint sender{};          ///< Where it came from.

  /// Whether the buffer was too small. The rest is lost.
  [[nodiscard]] bool truncated() const noexcept { return full_size > size; }
};

/// One of the datagrams of `send_many`.
struct outgoing_datagram {
  const_bytes bytes{};                              ///< What to send.
  std::optional<endpoint> receiver = std::nullopt;  ///< By default, the peer that the socket is connected to.
};

/// A place for one of the datagrams of `receive_many`.
struct incoming_datagram : datagram {
  incoming_datagram() = default;
  explicit incoming_datagram(mutable_bytes into) noexcept : buffer(into) {}

  /// The part of `buffer` that was filled.
  [[nodiscard]] const_bytes bytes() const noexcept { return buffer.first(size); }

  mutable_bytes buffer;  ///< Where its bytes go.
};

}  // namespace gyre
