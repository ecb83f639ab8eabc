// What TCP, UDP and Unix sockets have in common.
#pragma once

#include <gyre/detail/net/stream_waits.hpp>
#include <gyre/io/bytes.hpp>
#include <gyre/io/endpoint.hpp>
#include "os/unique_fd.hpp"

#include <sys/socket.h>
#include <sys/uio.h>

#include <concepts>
#include <cstdint>
#include <new>

namespace gyre::detail {

/// Non-blocking and close-on-exec. Empty on failure, with `errno` set.
unique_fd open_socket(int family, int type) noexcept;

/// The same for the family of `address`. TCP gets `TCP_NODELAY`, which accepted sockets inherit.
unique_fd open_ip_socket(const endpoint& address, int type) noexcept;

/// Leaves `errno` set on failure.
bool set_int_option(int socket, int level, int name, int value) noexcept;

/// Throws: `std::system_error` that names the cause and the cure.
unique_fd bind_ip_socket(const endpoint& local, int type, bool reuse_port, bool v6_only);
[[noreturn]] void throw_bind_error(int failure, const endpoint& local);

/// Both throw `std::system_error`.
endpoint local_endpoint_of(int socket);
endpoint remote_endpoint_of(int socket);

enum class socket_role : std::uint8_t { tcp_stream, tcp_listener, unix_stream, unix_listener, udp };

/// Checks that `fd` can play the role, and gives it the defaults of one that Gyre opened. It does not take it over.
/// Throws: `std::invalid_argument`; `std::system_error`.
void prepare_to_adopt(int fd, socket_role role);

inline msghdr& fresh_message(message_header& room) noexcept {
  static_assert(sizeof(msghdr) <= sizeof room && alignof(msghdr) <= alignof(message_header));
  return *new (room.bytes.data()) msghdr{};
}

/// For the kernel's eyes only. A span is a pointer and then a size, as an `iovec` is.
template <std::convertible_to<std::span<const std::byte>> Bytes>
iovec* as_iovec(const Bytes* pieces) noexcept {
  static_assert(sizeof(Bytes) == sizeof(iovec));
  return reinterpret_cast<iovec*>(const_cast<Bytes*>(pieces));
}

}  // namespace gyre::detail
