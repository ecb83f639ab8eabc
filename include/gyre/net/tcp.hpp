#pragma once

#include <gyre/detail/net/socket_handle.hpp>
#include <gyre/detail/net/stream_socket.hpp>
#include <gyre/detail/net/tcp_connect_wait.hpp>
#include <gyre/io/endpoint.hpp>
#include <gyre/net/tcp_options.hpp>
#include <gyre/task/task.hpp>

#include <chrono>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace gyre {

/// A TCP connection, with `TCP_NODELAY` set. Writing to a closed peer is an error, never `SIGPIPE`.
class tcp_stream : public detail::stream_socket {
 public:
  tcp_stream() = default;

  /// Connects to one address.
  ///
  /// Cancellation: a connection that was made is returned; otherwise the attempt is dropped.
  /// Throws: `std::system_error`.
  static detail::tcp_connect_wait connect(const endpoint& peer, const connect_options& options = {}) noexcept {
    return {peer, options.local};
  }

  /// Races the addresses, as RFC 8305 describes: the families take turns, and an attempt starts whenever one fails or
  /// `attempt_delay` has passed. The first connection wins, and the other attempts are dropped.
  ///
  /// Cancellation: as for one address.
  /// Throws: `std::system_error` that lists every failure; `std::invalid_argument` for an empty list.
  static task<tcp_stream> connect(std::vector<endpoint> peers, const connect_options& options = {});

  /// The same for `host:port`, where the host is an address or a name to `resolve`.
  ///
  /// Cancellation: as for one address, also during the lookup.
  /// Throws: the same, and what `resolve` does.
  static task<tcp_stream> connect(std::string_view peer, const connect_options& options = {});

  /// Takes over a connected TCP socket, and gives it Gyre's defaults.
  /// Throws: `std::invalid_argument` or `std::system_error` if it is not one. It is then still the caller's.
  [[nodiscard]] static tcp_stream adopt(int fd);

  /// The two ends of the connection. Throws: `std::system_error` if the stream is closed.
  [[nodiscard]] endpoint local_endpoint() const;
  [[nodiscard]] endpoint remote_endpoint() const;

  /// Closes with a reset: what has not been sent is dropped, and the peer gets `connection_reset`.
  void abort() noexcept;

  /// How many of the bytes that were written the kernel has yet to send.
  [[nodiscard]] std::size_t unsent_size() const;

  /// Turns `TCP_NODELAY` on or off.
  void set_no_delay(bool on);

  /// Finds a peer that has vanished while the connection is idle. `std::nullopt` turns it off.
  /// Throws: `std::invalid_argument` for a value out of range.
  void set_keep_alive(const std::optional<keep_alive_options>& options = keep_alive_options());

  /// Fails the connection once sent bytes have gone unacknowledged for this long (`TCP_USER_TIMEOUT`). 0 turns it off.
  void set_user_timeout(std::chrono::milliseconds limit);

  // Gyre's own.
  explicit tcp_stream(std::shared_ptr<detail::descriptor> connected) noexcept : stream_socket(std::move(connected)) {}
};

/// A TCP socket that takes connections, with `SO_REUSEADDR` set so that a restarted server can bind at once.
class tcp_listener : public detail::socket_handle {
 public:
  tcp_listener() = default;

  /// Binds and listens. It needs no loop. Port 0 picks a free one, which `local_endpoint` tells.
  /// If the address is in use, it blocks for up to 0.1 s in case its owner has just been killed.
  /// Throws: `std::system_error` that names the cause and the cure; `std::invalid_argument` for bad text or options.
  [[nodiscard]] static tcp_listener bind(const endpoint& local, const listen_options& options = {});
  [[nodiscard]] static tcp_listener bind(std::string_view local, const listen_options& options = {}) {
    return bind(endpoint(local), options);
  }

  /// Takes over a listening TCP socket, such as one from systemd. Throws: as `tcp_stream::adopt` does.
  [[nodiscard]] static tcp_listener adopt(int fd);

  /// Waits for a connection.
  ///
  /// Cancellation: safe. A connection that was accepted is returned; otherwise it stays in the backlog.
  /// Throws: `std::system_error`.
  /// Returns: `wait<tcp_stream>`.
  auto accept() noexcept { return detail::accept_wait<tcp_stream>(shared_descriptor()); }

  /// Where it listens. Throws: `std::system_error` if the listener is closed.
  [[nodiscard]] endpoint local_endpoint() const;

 private:
  explicit tcp_listener(std::shared_ptr<detail::descriptor> bound) noexcept : socket_handle(std::move(bound)) {}
};

}  // namespace gyre
