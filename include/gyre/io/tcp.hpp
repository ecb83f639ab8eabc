#pragma once

#include <gyre/io/endpoint.hpp>
#include <gyre/io/handle.hpp>
#include <gyre/io/io_wait.hpp>
#include <gyre/io/stream_socket.hpp>

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace gyre {

class tcp_stream;

namespace detail {

class [[nodiscard]] tcp_connect_wait final : public descriptor_wait {
 public:
  explicit tcp_connect_wait(const endpoint& peer) noexcept
      : descriptor_wait(nullptr, direction::writing), peer_(peer) {}

  bool start(waiter who);
  tcp_stream take();

 private:
  void prepare_on(int fd, io_uring_sqe& sqe) noexcept override;
  [[nodiscard]] std::string action() const override;

  endpoint peer_;
};

class [[nodiscard]] tcp_accept_wait final : public descriptor_wait {
 public:
  explicit tcp_accept_wait(std::shared_ptr<descriptor> listener) noexcept
      : descriptor_wait(std::move(listener), direction::reading) {}

  tcp_stream take();

 private:
  void prepare_on(int fd, io_uring_sqe& sqe) noexcept override;
  bool advance(int result) noexcept override;
  [[nodiscard]] std::string action() const override { return action_of("accept on"); }

  std::array<std::uint32_t, 7> peer_{};
  std::uint32_t peer_size_ = 0;
};

}  // namespace detail

/// A TCP connection, with `TCP_NODELAY` set. Writing to a closed peer is an error, never `SIGPIPE`.
class tcp_stream : public detail::stream_socket {
 public:
  tcp_stream() = default;

  /// Cancellation: a connection that was made is returned; otherwise the attempt is dropped.
  /// Throws: `std::system_error`.
  static detail::tcp_connect_wait connect(const endpoint& peer) noexcept { return detail::tcp_connect_wait(peer); }

  /// The same for text that `endpoint` reads.
  static detail::tcp_connect_wait connect(std::string_view peer) { return connect(endpoint(peer)); }

  /// Both throw `std::system_error` if the stream is closed.
  [[nodiscard]] endpoint local_endpoint() const;
  [[nodiscard]] endpoint remote_endpoint() const;

  // Gyre's own.
  explicit tcp_stream(std::shared_ptr<detail::descriptor> connected) noexcept : stream_socket(std::move(connected)) {}
};

/// A TCP socket that takes connections, with `SO_REUSEADDR` set so that a restarted server can bind at once.
class tcp_listener : public detail::handle {
 public:
  tcp_listener() = default;

  /// Binds and listens. It needs no loop. Port 0 picks a free one, which `local_endpoint` tells.
  /// Throws: `std::system_error` that names the cause and the cure; `std::invalid_argument` for bad text.
  [[nodiscard]] static tcp_listener bind(const endpoint& local);
  [[nodiscard]] static tcp_listener bind(std::string_view local) { return bind(endpoint(local)); }

  /// Waits for a connection, and gives a `tcp_stream`.
  ///
  /// Cancellation: safe. A connection that was accepted is returned; otherwise it stays in the backlog.
  /// Throws: `std::system_error`.
  detail::tcp_accept_wait accept() noexcept { return detail::tcp_accept_wait(shared_descriptor()); }

  /// Throws: `std::system_error` if the listener is closed.
  [[nodiscard]] endpoint local_endpoint() const;

 private:
  explicit tcp_listener(std::shared_ptr<detail::descriptor> bound) noexcept : handle(std::move(bound)) {}
};

}  // namespace gyre
