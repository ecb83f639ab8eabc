#pragma once

#include <gyre/detail/net/socket_handle.hpp>
#include <gyre/detail/net/stream_socket.hpp>
#include <gyre/io/path_text.hpp>
#include <gyre/task/task.hpp>

#include <cstdint>
#include <memory>
#include <utility>

namespace gyre {

/// Who was at the other end when a connection was made, according to the kernel.
struct peer_credentials {
  int process;
  std::uint32_t user;
  std::uint32_t group;
};

/// A Unix stream socket. A path that starts with `@` is in Linux's abstract namespace, and is no file.
class unix_stream : public detail::stream_socket {
 public:
  unix_stream() = default;

  /// Connects, and waits while the listener's backlog is full.
  ///
  /// Cancellation: a connection that was made is returned; otherwise the attempt is dropped.
  /// Throws: `std::system_error`; `std::invalid_argument` for a path of more than 107 bytes.
  static task<unix_stream> connect(path_text path);

  /// Two sockets that are connected to each other. Throws: `std::system_error`.
  [[nodiscard]] static std::pair<unix_stream, unix_stream> pair();

  /// Takes over a connected Unix stream socket.
  /// Throws: `std::invalid_argument` or `std::system_error` if it is not one. It is then still the caller's.
  [[nodiscard]] static unix_stream adopt(int fd);

  /// Who is at the other end. Throws: `std::system_error` if the stream is closed.
  [[nodiscard]] peer_credentials peer() const;

  // Gyre's own.
  explicit unix_stream(std::shared_ptr<detail::descriptor> connected) noexcept : stream_socket(std::move(connected)) {}
};

/// A Unix stream socket that takes connections. Its path is as for `unix_stream`.
class unix_listener : public detail::socket_handle {
 public:
  unix_listener() = default;

  /// Binds and listens. It needs no loop. The file stays after the listener has closed, and is replaced by the next
  /// `bind`; a socket that is in use, or a file of another kind, never is.
  /// If the path is in use, it blocks for up to 0.1 s in case its owner has just been killed.
  /// Throws: `std::system_error` that names the cause and the cure; `std::invalid_argument` for a path that is too
  /// long.
  [[nodiscard]] static unix_listener bind(const path_text& path);

  /// Takes over a listening Unix stream socket. Throws: as `unix_stream::adopt` does.
  [[nodiscard]] static unix_listener adopt(int fd);

  /// Waits for a connection.
  ///
  /// Cancellation: safe. A connection that was accepted is returned; otherwise it stays in the backlog.
  /// Throws: `std::system_error`.
  /// Returns: `wait<unix_stream>`.
  auto accept() noexcept { return detail::accept_wait<unix_stream>(shared_descriptor()); }

 private:
  explicit unix_listener(std::shared_ptr<detail::descriptor> bound) noexcept : socket_handle(std::move(bound)) {}
};

}  // namespace gyre
