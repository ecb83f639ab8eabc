// What the tests of streams, sockets and files share.
#pragma once

#include "support/support.hpp"

#include <fcntl.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <system_error>

namespace testing {

inline void on_each_driver(gyre::task<> (*body)()) { gyre::run(body(), each_io_driver()); }

/// The code of the `std::system_error` that awaiting would throw.
template <class A>
gyre::task<std::error_code> failure_of(A awaitable) {
  const auto outcome = co_await gyre::as_result(std::move(awaitable));
  co_return outcome.error();
}

struct thrown {
  std::error_code code;  ///< Of a `std::system_error`.
  std::string message;
};

/// The exception that awaiting throws. Both members are empty if it throws none.
template <class A>
gyre::task<thrown> thrown_by(A awaitable) {
  thrown found;
  try {
    static_cast<void>(co_await std::move(awaitable));
  } catch (const std::exception& failure) {
    if (const auto* coded = dynamic_cast<const std::system_error*>(&failure)) found.code = coded->code();
    found.message = failure.what();
  }
  co_return found;
}

/// Only its message.
template <class A>
gyre::task<std::string> complaint_of(A awaitable) {
  const thrown found = co_await thrown_by(std::move(awaitable));
  co_return found.message.empty() ? "(nothing was thrown)" : found.message;
}

inline bool is_blocking(int fd) { return (fcntl(fd, F_GETFL) & O_NONBLOCK) == 0; }

inline bool have_ipv6() {
  try {
    return gyre::tcp_listener::bind("[::1]:0").is_open();
  } catch (const std::system_error&) {
    return false;
  }
}

template <class Stream>
gyre::task<std::string> drain(Stream& from) {
  gyre::buffered_reader reader(from, {.max_size = 64 << 20});
  co_return std::string(co_await reader.read_to_end());
}

template <class Stream>
gyre::task<> send_and_shut_down(Stream& to, std::string_view text) {
  co_await to.write_all(text);
  co_await to.shutdown_write();
}

inline std::string noise(std::size_t size) {
  dice numbers(size);
  std::string text(size, '\0');
  for (char& each : text) each = static_cast<char>(numbers.next());
  return text;
}

/// Stands in for a disk that fills: a write that crosses the limit is short, and the next fails with `EFBIG`.
class file_size_limit {
 public:
  explicit file_size_limit(std::size_t bytes) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limited{bytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limited);
  }
  file_size_limit(file_size_limit&&) = delete;
  ~file_size_limit() {
    setrlimit(RLIMIT_FSIZE, &before_);
    static_cast<void>(std::signal(SIGXFSZ, handler_before_));
  }

 private:
  rlimit before_{};
  void (*handler_before_)(int) = std::signal(SIGXFSZ, SIG_IGN);
};

/// A new directory, which is removed with all that it holds.
class scratch_directory {
 public:
  scratch_directory() : path_(std::filesystem::temp_directory_path() / "gyre-XXXXXX") {
    REQUIRE(mkdtemp(path_.data()) != nullptr);
  }
  scratch_directory(scratch_directory&&) = delete;
  ~scratch_directory() { std::filesystem::remove_all(path_); }

  [[nodiscard]] const std::string& path() const noexcept { return path_; }
  std::string operator/(const char* name) const { return path_ + '/' + name; }

  /// Makes a file, and the directories above it, and gives its path.
  std::string write(const char* name, std::string_view content) const {  // NOLINT(modernize-use-nodiscard)
    const std::filesystem::path file = *this / name;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file, std::ios::binary) << content;
    return file;
  }

 private:
  std::string path_;
};

}  // namespace testing
