#include "net/sockets.hpp"

#include "io/descriptor.hpp"
#include "io/patience.hpp"

#include <gyre/base/errors.hpp>
#include <gyre/detail/net/socket_handle.hpp>
#include "os/sys.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <stdexcept>

namespace gyre::detail {
namespace {

const char* cure_for_bind(int failure) {
  switch (failure) {
    case EADDRINUSE: return "stop the program that listens there, or choose another port (0 picks a free one)";
    case EACCES: return "ports below 1024 need CAP_NET_BIND_SERVICE; choose a higher one";
    case EADDRNOTAVAIL: return "no interface of this machine has that address; choose one that does, or 0.0.0.0";
    case EAFNOSUPPORT: return "IPv6 is turned off on this machine; choose an IPv4 address";
    case EMFILE: return "close some descriptors, or raise their limit (ulimit -n)";
    default: return "";
  }
}

endpoint ask_for_endpoint(decltype(&sys::getsockname) ask, int socket, const char* what) {
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (ask(socket, generic, &size) != 0) throw_errno(errno, what);
  return endpoint::from_native(generic, size);
}

bool get_int_option(int socket, int level, int name, int& value) noexcept {
  socklen_t size = sizeof value;
  return sys::getsockopt(socket, level, name, &value, &size) == 0;
}

int at_most_int(std::size_t bytes) noexcept { return static_cast<int>(std::min<std::size_t>(bytes, INT_MAX)); }

bool fills_error_queue(int level, int name) noexcept {
  return (level == IPPROTO_IP && name == IP_RECVERR) || (level == IPPROTO_IPV6 && name == IPV6_RECVERR) ||
         (level == SOL_SOCKET && (name == SO_TIMESTAMPING || name == SO_ZEROCOPY));
}

struct role_traits {
  const char* name;
  bool is_ip;
  int type;
  bool listens;
};

constexpr std::array<role_traits, 5> traits_by_role{{
    {"a connected TCP socket", true, SOCK_STREAM, false},
    {"a listening TCP socket", true, SOCK_STREAM, true},
    {"a connected Unix stream socket", false, SOCK_STREAM, false},
    {"a listening Unix stream socket", false, SOCK_STREAM, true},
    {"a UDP socket", true, SOCK_DGRAM, false},
}};

bool can_play(int fd, const role_traits& role) {
  const auto ask = [fd](int name) {
    int value = 0;
    if (!get_int_option(fd, SOL_SOCKET, name, value)) throw_errno(errno, fmt::format("adopt descriptor {}", fd));
    return value;
  };
  const int family = ask(SO_DOMAIN);
  if (role.is_ip ? family != AF_INET && family != AF_INET6 : family != AF_UNIX) return false;
  if (ask(SO_TYPE) != role.type || (ask(SO_ACCEPTCONN) != 0) != role.listens) return false;
  sockaddr peer{};
  socklen_t size = sizeof peer;
  return role.listens || role.type == SOCK_DGRAM || sys::getpeername(fd, &peer, &size) == 0;
}

}  // namespace

unique_fd open_socket(int family, int type) noexcept {
  return new_descriptor(sys::socket(family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

unique_fd open_ip_socket(const endpoint& address, int type) noexcept {
  unique_fd socket = open_socket(address.is_v6() ? AF_INET6 : AF_INET, type);
  if (socket && type == SOCK_STREAM) set_int_option(socket.get(), IPPROTO_TCP, TCP_NODELAY, 1);
  return socket;
}

bool set_int_option(int socket, int level, int name, int value) noexcept {
  return sys::setsockopt(socket, level, name, &value, sizeof value) == 0;
}

// On UDP, SO_REUSEADDR would let a second socket take the first one's datagrams.
unique_fd bind_ip_socket(const endpoint& local, int type, bool reuse_port, bool v6_only) {
  unique_fd socket = open_ip_socket(local, type);
  const bool prepared = socket && (type != SOCK_STREAM || set_int_option(socket.get(), SOL_SOCKET, SO_REUSEADDR, 1)) &&
                        (!reuse_port || set_int_option(socket.get(), SOL_SOCKET, SO_REUSEPORT, 1)) &&
                        (!local.is_v6() || set_int_option(socket.get(), IPPROTO_IPV6, IPV6_V6ONLY, v6_only ? 1 : 0));
  if (!prepared) throw_bind_error(errno, local);
  const int failure = try_patiently(
      EADDRINUSE, [&] { return sys::bind(socket.get(), local.native(), local.native_size()) == 0 ? 0 : errno; });
  if (failure != 0) throw_bind_error(failure, local);
  return socket;
}

void throw_bind_error(int failure, const endpoint& local) {
  throw_errno(failure, "bind " + local.to_string(), cure_for_bind(failure));
}

endpoint local_endpoint_of(int socket) {
  return ask_for_endpoint(&sys::getsockname, socket, "local endpoint of a socket");
}

endpoint remote_endpoint_of(int socket) {
  return ask_for_endpoint(&sys::getpeername, socket, "remote endpoint of a socket");
}

void prepare_to_adopt(int fd, socket_role role) {
  const role_traits& traits = traits_by_role.at(static_cast<std::size_t>(role));
  if (!can_play(fd, traits))
    throw std::invalid_argument(fmt::format("adopt descriptor {}: it is not {}", fd, traits.name));
  sys::fcntl(fd, F_SETFL, sys::fcntl(fd, F_GETFL) | O_NONBLOCK);
  sys::fcntl(fd, F_SETFD, FD_CLOEXEC);
  if (traits.is_ip && traits.type == SOCK_STREAM) set_int_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
}

void socket_handle::set_option(int level, int name, int value) {
  if (set_int_option(native_handle(), level, name, value)) {
    if (value != 0 && fills_error_queue(level, name)) shared_descriptor()->note_error_queue();
    return;
  }
  const int failure = errno;
  throw_errno(failure, fmt::format("set option {} of level {} to {} on {}", name, level, value, to_string()));
}

int socket_handle::option(int level, int name) const {
  int value = 0;
  if (get_int_option(native_handle(), level, name, value)) return value;
  const int failure = errno;
  throw_errno(failure, fmt::format("get option {} of level {} on {}", name, level, to_string()));
}

void socket_handle::set_receive_buffer_size(std::size_t bytes) {
  set_option(SOL_SOCKET, SO_RCVBUF, at_most_int(bytes));
}

void socket_handle::set_send_buffer_size(std::size_t bytes) { set_option(SOL_SOCKET, SO_SNDBUF, at_most_int(bytes)); }

}  // namespace gyre::detail
