#include <gyre/net/unix.hpp>

#include <gyre/base/errors.hpp>
#include <gyre/loop/sleep.hpp>
#include <gyre/task/this_task.hpp>
#include "io/descriptor.hpp"
#include "io/patience.hpp"
#include "net/sockets.hpp"
#include "os/sys.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <stdexcept>

namespace gyre {
namespace {

using namespace std::chrono_literals;
using detail::descriptor;
using detail::unique_fd;

class unix_address {
 public:
  explicit unix_address(const path_text& path) {
    const std::string& text = path.text();
    if (text.size() >= sizeof address_.sun_path) {
      throw std::invalid_argument(fmt::format("the socket path {} has {} bytes; it must have at most {}", path.quoted(),
                                              text.size(), sizeof address_.sun_path - 1));
    }
    address_.sun_family = AF_UNIX;
    text.copy(address_.sun_path, text.size());
    if (text.starts_with('@')) address_.sun_path[0] = '\0';
    size_ = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + text.size());
  }

  /// Each gives 0 or an `errno`.
  [[nodiscard]] int bind(const unique_fd& socket) const {
    return sys::bind(socket.get(), native(), size_) == 0 ? 0 : errno;
  }
  [[nodiscard]] int connect(const unique_fd& socket) const {
    return sys::connect(socket.get(), native(), size_) == 0 ? 0 : errno;
  }

  /// Asks with a datagram socket, which a live listener turns away without seeing a connection.
  [[nodiscard]] bool is_abandoned_file() const {
    struct stat status{};
    if (sys::lstat(address_.sun_path, &status) != 0 || !S_ISSOCK(status.st_mode)) return false;
    return connect(detail::open_socket(AF_UNIX, SOCK_DGRAM)) == ECONNREFUSED;
  }

 private:
  [[nodiscard]] const sockaddr* native() const noexcept { return reinterpret_cast<const sockaddr*>(&address_); }

  sockaddr_un address_{};
  socklen_t size_;
};

unique_fd open_unix_socket(const std::string& action) {
  unique_fd socket = detail::open_socket(AF_UNIX, SOCK_STREAM);
  if (!socket) detail::throw_errno(errno, action);
  return socket;
}

const char* cure_for_bind(int failure) {
  switch (failure) {
    case EADDRINUSE: return "a program listens there, or it is a file of another kind; choose another path";
    case ENOENT: return "create its directory first";
    default: return "";
  }
}

std::shared_ptr<descriptor> adopted(int fd, detail::socket_role role, descriptor::kind what) {
  detail::prepare_to_adopt(fd, role);
  return descriptor::make(unique_fd(fd), fmt::format("Unix socket {}", fd), what);
}

}  // namespace

// The call never blocks. With a full backlog it fails, and no readiness tells when to try again.
task<unix_stream> unix_stream::connect(path_text path) {
  co_await yield();
  const unix_address address(path);
  const std::string action = "connect to " + path.quoted();
  unique_fd socket = open_unix_socket(action);
  for (auto pause = 1ms;; pause = std::min(2 * pause, 50ms)) {
    const int failure = address.connect(socket);
    if (failure == 0) co_return unix_stream(descriptor::make(std::move(socket), path.quoted()));
    if (failure != EAGAIN) detail::throw_errno(failure, action);
    co_await sleep_for(pause);
  }
}

std::pair<unix_stream, unix_stream> unix_stream::pair() {
  std::array<int, 2> numbers{-1, -1};
  sys::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, numbers.data());
  std::array ends{detail::new_descriptor(numbers[0]), detail::new_descriptor(numbers[1])};
  if (!ends[0] || !ends[1]) detail::throw_errno(errno, "make a pair of Unix sockets");
  const auto wrap = [](unique_fd& end) { return unix_stream(descriptor::make(std::move(end), "a socket pair")); };
  return {wrap(ends[0]), wrap(ends[1])};
}

unix_stream unix_stream::adopt(int fd) {
  return unix_stream(adopted(fd, detail::socket_role::unix_stream, descriptor::kind::stream));
}

peer_credentials unix_stream::peer() const {
  ucred other{};
  socklen_t size = sizeof other;
  if (sys::getsockopt(native_handle(), SOL_SOCKET, SO_PEERCRED, &other, &size) != 0) {
    const int failure = errno;
    detail::throw_errno(failure, "peer of " + to_string());
  }
  return {other.pid, other.uid, other.gid};
}

unix_listener unix_listener::bind(const path_text& path) {
  const unix_address address(path);
  const std::string action = "bind " + path.quoted();
  unique_fd socket = open_unix_socket(action);
  int failure = detail::try_patiently(EADDRINUSE, [&] {
    const int first = address.bind(socket);
    const bool cleared = first == EADDRINUSE && address.is_abandoned_file() && sys::unlink(path.c_str()) == 0;
    return cleared ? address.bind(socket) : first;
  });
  if (failure == 0 && sys::listen(socket.get(), INT_MAX) != 0) failure = errno;
  if (failure != 0) detail::throw_errno(failure, action, cure_for_bind(failure));
  return unix_listener(descriptor::make(std::move(socket), path.quoted(), descriptor::kind::listener));
}

unix_listener unix_listener::adopt(int fd) {
  return unix_listener(adopted(fd, detail::socket_role::unix_listener, descriptor::kind::listener));
}

}  // namespace gyre
