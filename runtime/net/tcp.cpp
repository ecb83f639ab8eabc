#include <gyre/net/tcp.hpp>

#include <gyre/base/errors.hpp>
#include "base/checks.hpp"
#include "io/descriptor.hpp"
#include "net/sockets.hpp"
#include "os/sys.hpp"

#include <liburing.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <cerrno>
#include <climits>

namespace gyre {

using detail::check_range;
using detail::descriptor;
using detail::unique_fd;

namespace detail {

bool tcp_connect_wait::start(waiter who) {
  require_io(who);
  unique_fd socket = open_ip_socket(peer_, SOCK_STREAM);
  if (!socket) return end_with(-errno);
  if (local_) {
    // Leaves the choice of a port to `connect`, which can use one port for many peers.
    set_int_option(socket.get(), IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, 1);
    if (sys::bind(socket.get(), local_->native(), local_->native_size()) != 0) return end_with(-errno);
  }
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

std::string tcp_connect_wait::action() const {
  return "connect to " + peer_.to_string() + (local_ ? " from " + local_->to_string() : "");
}

}  // namespace detail

tcp_stream tcp_stream::adopt(int fd) {
  detail::prepare_to_adopt(fd, detail::socket_role::tcp_stream);
  const endpoint peer = detail::remote_endpoint_of(fd);
  return tcp_stream(descriptor::make(unique_fd(fd), peer));
}

endpoint tcp_stream::local_endpoint() const { return detail::local_endpoint_of(native_handle()); }

// The kernel forgets the peer of a connection that was reset, which is when a log wants it most.
endpoint tcp_stream::remote_endpoint() const {
  if (!is_open()) detail::throw_errno(EBADF, "remote endpoint of a socket");
  return std::get<endpoint>(shared_descriptor()->subject());
}

void tcp_stream::abort() noexcept {
  const linger at_once{.l_onoff = 1, .l_linger = 0};
  sys::setsockopt(native_handle(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
  close();
}

std::size_t tcp_stream::unsent_size() const {
  int size = 0;
  if (sys::ioctl(native_handle(), SIOCOUTQNSD, &size) != 0) detail::throw_errno(errno, "unsent size of a socket");
  return static_cast<std::size_t>(size);
}

void tcp_stream::set_no_delay(bool on) { set_option(IPPROTO_TCP, TCP_NODELAY, on ? 1 : 0); }

void tcp_stream::set_keep_alive(const std::optional<keep_alive_options>& options) {
  if (options) {
    check_range("idle, in seconds,", options->idle.count(), 1, SHRT_MAX);
    check_range("interval, in seconds,", options->interval.count(), 1, SHRT_MAX);
    check_range("probes", options->probes, 1, SCHAR_MAX);
    set_option(IPPROTO_TCP, TCP_KEEPIDLE, static_cast<int>(options->idle.count()));
    set_option(IPPROTO_TCP, TCP_KEEPINTVL, static_cast<int>(options->interval.count()));
    set_option(IPPROTO_TCP, TCP_KEEPCNT, options->probes);
  }
  set_option(SOL_SOCKET, SO_KEEPALIVE, options ? 1 : 0);
}

void tcp_stream::set_user_timeout(std::chrono::milliseconds limit) {
  check_range("the user timeout, in milliseconds,", limit.count(), 0, INT_MAX);
  set_option(IPPROTO_TCP, TCP_USER_TIMEOUT, static_cast<int>(limit.count()));
}

tcp_listener tcp_listener::bind(const endpoint& local, const listen_options& options) {
  check_range("backlog", options.backlog, 0, INT_MAX);
  unique_fd socket = detail::bind_ip_socket(local, SOCK_STREAM, options.reuse_port, options.v6_only);
  if (sys::listen(socket.get(), options.backlog) != 0) detail::throw_bind_error(errno, local);
  const endpoint bound = detail::local_endpoint_of(socket.get());
  return tcp_listener(descriptor::make(std::move(socket), bound, descriptor::kind::listener));
}

tcp_listener tcp_listener::adopt(int fd) {
  detail::prepare_to_adopt(fd, detail::socket_role::tcp_listener);
  const endpoint bound = detail::local_endpoint_of(fd);
  return tcp_listener(descriptor::make(unique_fd(fd), bound, descriptor::kind::listener));
}

endpoint tcp_listener::local_endpoint() const { return detail::local_endpoint_of(native_handle()); }

}  // namespace gyre
