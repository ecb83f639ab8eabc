#include <gyre/process/pipe.hpp>

#include <gyre/base/errors.hpp>
#include <gyre/task/this_task.hpp>
#include "file/file_requests.hpp"
#include "io/descriptor.hpp"
#include "os/sys.hpp"
#include "process/pipes.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>

namespace gyre {
namespace {

using detail::descriptor;
using detail::file_kind;
using detail::unique_fd;

unique_fd duplicate(int fd, const std::string& action) {
  unique_fd copy(sys::fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  if (!copy) detail::throw_errno(errno, action);
  return copy;
}

/// Opening the master of a pseudo-terminal again would make a new terminal.
bool can_be_reopened(int fd, mode_t mode) noexcept {
  unsigned number = 0;
  return S_ISFIFO(mode) || (sys::isatty(fd) == 1 && sys::ioctl(fd, TIOCGPTN, &number) != 0);
}

file_kind shared_kind(int fd, mode_t mode) noexcept {
  if (S_ISSOCK(mode)) return file_kind::shared_socket;
  return S_ISFIFO(mode) || sys::isatty(fd) == 1 ? file_kind::shared_pipe : detail::storage_kind(fd, mode);
}

// O_NONBLOCK belongs to the open file, which a duplicate shares. Opening it anew gives one that is ours alone, but
// needs /proc and the permission.
pipe_stream stream_beside(int fd, const std::string& name) {
  const std::string action = "open " + name;
  struct stat status{};
  if (sys::fstat(fd, &status) != 0) detail::throw_errno(errno, action);
  if (can_be_reopened(fd, status.st_mode)) {
    const int flags = (sys::fcntl(fd, F_GETFL) & O_ACCMODE) | O_NONBLOCK | O_CLOEXEC | O_NOCTTY;
    unique_fd own = detail::new_descriptor(sys::open(fmt::format("/proc/self/fd/{}", fd).c_str(), flags));
    if (own) return {descriptor::make(std::move(own), name), file_kind::own_pipe};
  }
  return {descriptor::make(duplicate(fd, action), name), shared_kind(fd, status.st_mode)};
}

pipe_stream standard_stream(int fd, const std::string& name) {
  if (!detail::is_standard_stream(fd))
    detail::throw_errno(EBADF, "open " + name, "it is closed; redirect it to /dev/null instead");
  return stream_beside(fd, name);
}

task<> end_output(std::shared_ptr<descriptor> sink) {
  co_await yield();
  const std::string action = "shut down writing to " + detail::name_of(sink.get());
  if (!sink || !sink->share()) detail::throw_errno(EBADF, action, "it has been closed");
  const int result = detail::as_completion(sys::shutdown(sink->fd(), SHUT_WR));
  sink->leave(detail::direction::neither);
  if (result == -ENOTSOCK) {
    sink->close();
  } else if (result < 0) {
    detail::throw_errno(-result, action);
  }
}

}  // namespace

namespace detail {

raw_pipe open_pipe() {
  std::array<int, 2> numbers{};
  if (sys::pipe2(numbers.data(), O_CLOEXEC) == 0) {
    raw_pipe made{new_descriptor(numbers[0]), new_descriptor(numbers[1])};
    if (made.reader && made.writer) return made;
  }
  throw_errno(errno, "make a pipe");
}

pipe_stream own_pipe_end(unique_fd end, std::string name) {
  sys::fcntl(end.get(), F_SETFL, O_NONBLOCK);
  return {descriptor::make(std::move(end), std::move(name)), file_kind::own_pipe};
}

}  // namespace detail

pipe_stream pipe_stream::adopt(int fd) {
  pipe_stream made = stream_beside(fd, fmt::format("descriptor {}", fd));
  sys::close(fd);
  return made;
}

task<> pipe_stream::shutdown_write() { return end_output(shared_descriptor()); }

pipe_ends make_pipe() {
  detail::raw_pipe made = detail::open_pipe();
  return {detail::own_pipe_end(std::move(made.reader), "a pipe"),
          detail::own_pipe_end(std::move(made.writer), "a pipe")};
}

pipe_stream standard_input() { return standard_stream(STDIN_FILENO, "standard input"); }
pipe_stream standard_output() { return standard_stream(STDOUT_FILENO, "standard output"); }
pipe_stream standard_error() { return standard_stream(STDERR_FILENO, "standard error"); }

}  // namespace gyre
