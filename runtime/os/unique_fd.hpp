#pragma once

#include "os/sys.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <utility>

namespace gyre::detail {

/// Owns a file descriptor.
class unique_fd {
 public:
  unique_fd() = default;
  explicit unique_fd(int fd) noexcept : fd_(fd) {}
  unique_fd(unique_fd&& other) noexcept : fd_(other.release()) {}
  unique_fd& operator=(unique_fd&& other) noexcept {
    const unique_fd old(std::exchange(fd_, other.release()));
    return *this;
  }
  ~unique_fd() {
    if (fd_ >= 0) sys::close(fd_);
  }

  explicit operator bool() const noexcept { return fd_ >= 0; }
  [[nodiscard]] int get() const noexcept { return fd_; }
  int release() noexcept { return std::exchange(fd_, -1); }

 private:
  int fd_ = -1;
};

/// Takes over what a call that makes a descriptor has returned. Empty on failure, with `errno` set.
///
/// Every new descriptor goes through here. One that got the number of a closed standard stream is moved, or it would
/// receive whatever the process prints.
inline unique_fd new_descriptor(long returned) noexcept {
  unique_fd made(static_cast<int>(returned));
  if (!made || made.get() > STDERR_FILENO) return made;
  return unique_fd(sys::fcntl(made.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
}

/// What a process inherits is never close-on-exec, so such a descriptor only got the number because that was free.
inline bool is_standard_stream(int fd) noexcept { return sys::fcntl(fd, F_GETFD) == 0; }

}  // namespace gyre::detail
