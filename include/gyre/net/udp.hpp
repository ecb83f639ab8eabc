#pragma once

#include <gyre/detail/net/datagram_waits.hpp>
#include <gyre/detail/net/socket_handle.hpp>
#include <gyre/io/endpoint.hpp>

#include <memory>
#include <span>
#include <string_view>
#include <utility>

namespace gyre {

/// For `udp_socket::bind`.
struct udp_options {
  /// `SO_REUSEPORT`: several sockets bind the same address, and the kernel spreads senders over them.
  bool reuse_port = false;

  /// Whether an IPv6 address such as `[::]` leaves IPv4 to another socket.
  bool v6_only = false;
};

/// A UDP socket. One receive and one send may be in flight at once, on one loop.
/// Each wait throws `std::system_error` on failure.
class udp_socket : public detail::socket_handle {
 public:
  udp_socket() = default;

  /// Opens a socket at `local`. It needs no loop. Port 0 picks a free one.
  /// If the address is in use, it blocks for up to 0.1 s in case its owner has just been killed.
  /// Throws: `std::system_error` that names the cause and the cure; `std::invalid_argument` for bad text.
  [[nodiscard]] static udp_socket bind(const endpoint& local, const udp_options& options = {});
  [[nodiscard]] static udp_socket bind(std::string_view local, const udp_options& options = {}) {
    return bind(endpoint(local), options);
  }

  /// Takes over a UDP socket.
  /// Throws: `std::invalid_argument` or `std::system_error` if it is not one. It is then still the caller's.
  [[nodiscard]] static udp_socket adopt(int fd);

  /// Makes `peer` the receiver of `send`, and the only sender that is heard. Nothing is sent. From now on, a peer that
  /// is not listening makes a later call fail with `connection_refused`.
  void connect(const endpoint& peer);

  /// Where it is bound, and the peer that was given to `connect`. Throws: `std::system_error` if there is none.
  [[nodiscard]] endpoint local_endpoint() const;
  [[nodiscard]] endpoint remote_endpoint() const;

  /// Takes one datagram, and gives a `datagram` that says how long it is, who sent it, and whether it was cut short.
  ///
  /// Cancellation: safe. A datagram that was taken is returned.
  detail::receive_datagram_wait receive(mutable_bytes buffer) noexcept { return {shared_descriptor(), buffer}; }

  /// Waits for a datagram, fills as many of the places as have arrived, up to 64, and gives their count.
  ///
  /// Cancellation: safe.
  detail::receive_many_wait receive_many(std::span<incoming_datagram> places) noexcept {
    return {shared_descriptor(), places};
  }

  /// Sends one datagram, whole. One that is too long fails with `message_size`.
  ///
  /// Cancellation: either it has been sent and the wait returns, or it has not.
  detail::send_datagram_wait send_to(held<const_bytes> bytes, const endpoint& receiver) noexcept {
    return {shared_descriptor(), std::move(bytes), receiver};
  }
  detail::send_datagram_wait send(held<const_bytes> bytes) noexcept {
    return {shared_descriptor(), std::move(bytes), std::nullopt};
  }

  /// Sends from the front of the batch, at least one and up to 64, and gives the count. Neighbours of one size and
  /// receiver cross the network stack together, and still arrive apart.
  ///
  /// Cancellation: safe. Those that were sent are counted.
  detail::send_many_wait send_many(held<std::span<const outgoing_datagram>> batch) noexcept {
    return {shared_descriptor(), std::move(batch)};
  }

  /// Waits until a datagram has arrived. It counts as a receive.
  ///
  /// Cancellation: safe; it consumes nothing.
  detail::readiness_wait readable() noexcept { return {shared_descriptor(), detail::direction::reading}; }

 private:
  explicit udp_socket(std::shared_ptr<detail::descriptor> bound) noexcept : socket_handle(std::move(bound)) {}
};

}  // namespace gyre
