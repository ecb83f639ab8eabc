#include <gyre/net/udp.hpp>

#include <gyre/base/errors.hpp>
#include "io/descriptor.hpp"
#include "net/sockets.hpp"
#include "os/sys.hpp"

#include <cerrno>

namespace gyre {

using detail::descriptor;

udp_socket udp_socket::bind(const endpoint& local, const udp_options& options) {
  detail::unique_fd socket = detail::bind_ip_socket(local, SOCK_DGRAM, options.reuse_port, options.v6_only);
  const endpoint bound = detail::local_endpoint_of(socket.get());
  return udp_socket(descriptor::make(std::move(socket), bound, descriptor::kind::datagrams));
}

udp_socket udp_socket::adopt(int fd) {
  detail::prepare_to_adopt(fd, detail::socket_role::udp);
  const endpoint bound = detail::local_endpoint_of(fd);
  return udp_socket(descriptor::make(detail::unique_fd(fd), bound, descriptor::kind::datagrams));
}

void udp_socket::connect(const endpoint& peer) {  // NOLINT(readability-make-member-function-const): the socket changes
  if (sys::connect(native_handle(), peer.native(), peer.native_size()) == 0) return;
  const int failure = errno;
  detail::throw_errno(failure, "connect to " + peer.to_string() + " from " + to_string());
}

endpoint udp_socket::local_endpoint() const { return detail::local_endpoint_of(native_handle()); }

endpoint udp_socket::remote_endpoint() const { return detail::remote_endpoint_of(native_handle()); }

}  // namespace gyre
