#include <gyre/io/tcp.hpp>

#include <gyre/core/errors.hpp>
#include "io/descriptor.hpp"

#include <liburing.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <cerrno>
#include <limits>

namespace gyre {
namespace {

using detail::descriptor;
using detail::unique_fd;

bool enable(const unique_fd& socket, int level, int option) noexcept {
  const int on = 1;
  return setsockopt(socket.get(), level, option, &on, sizeof on) == 0;
}

/// Empty on failure, with `errno` set. Accepted sockets inherit `TCP_NODELAY` from their listener.
unique_fd open_tcp_socket(const endpoint& address) noexcept {
  unique_fd socket(::socket(address.is_v6() ? AF_INET6 : AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (socket) enable(socket, IPPROTO_TCP, TCP_NODELAY);
  return socket;
}

endpoint local_endpoint_of(int socket) {
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (getsockname(socket, generic, &size) != 0) detail::throw_errno(errno, "local endpoint of a socket");
  return endpoint::from_native(generic, size);
}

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

}  // namespace

namespace detail {

bool tcp_connect_wait::start(waiter who) {
  require_io(who);
  unique_fd socket = open_tcp_socket(peer_);
  if (!socket) return end_with(-errno);
  set_target(descriptor::make(std::move(socket), peer_));
  return descriptor_wait::start(who);
}

void tcp_connect_wait::prepare_on(int fd, io_uring_sqe& sqe) noexcept {
  io_uring_prep_connect(&sqe, fd, peer_.native(), peer_.native_size());
}

tcp_stream tcp_connect_wait::take() {
  static_cast<void>(checked_result());
  return tcp_stream(target());
}

std::string tcp_connect_wait::action() const { return "connect to " + peer_.to_string(); }

void tcp_accept_wait::prepare_on(int fd, io_uring_sqe& sqe) noexcept {
  peer_size_ = sizeof peer_;
  io_uring_prep_accept(&sqe, fd, reinterpret_cast<sockaddr*>(peer_.data()), &peer_size_, SOCK_NONBLOCK | SOCK_CLOEXEC);
}

// These belong to a connection that died in the backlog, not to the listener.
bool tcp_accept_wait::advance(int result) noexcept {
  switch (-result) {
    case ECONNABORTED:
    case EPROTO:
    case ENETDOWN:
    case ENETUNREACH:
    case EHOSTDOWN:
    case EHOSTUNREACH:
    case ENONET: return true;
    default: return false;
  }
}

tcp_stream tcp_accept_wait::take() {
  unique_fd accepted(checked_result());
  return tcp_stream(descriptor::make(std::move(accepted),
                                     endpoint::from_native(reinterpret_cast<sockaddr*>(peer_.data()), peer_size_)));
}

}  // namespace detail

endpoint tcp_stream::local_endpoint() const { return local_endpoint_of(native_handle()); }

// The kernel forgets the peer of a connection that was reset, which is when a log wants it most.
endpoint tcp_stream::remote_endpoint() const {
  if (!is_open()) detail::throw_errno(EBADF, "remote endpoint of a socket");
  return std::get<endpoint>(shared_descriptor()->subject());
}

tcp_listener tcp_listener::bind(const endpoint& local) {
  unique_fd socket = open_tcp_socket(local);
  // The kernel cuts the backlog down to net.core.somaxconn.
  if (!socket || !enable(socket, SOL_SOCKET, SO_REUSEADDR) ||
      ::bind(socket.get(), local.native(), local.native_size()) != 0 ||
      listen(socket.get(), std::numeric_limits<int>::max()) != 0) {
    const int failure = errno;
    detail::throw_errno(failure, "bind " + local.to_string(), cure_for_bind(failure));
  }
  const endpoint bound = local_endpoint_of(socket.get());
  return tcp_listener(descriptor::make(std::move(socket), bound));
}

endpoint tcp_listener::local_endpoint() const { return local_endpoint_of(native_handle()); }

}  // namespace gyre
