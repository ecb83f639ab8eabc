#include "os/standard_error.hpp"

#include "base/immortal.hpp"
#include "os/blocking.hpp"
#include "os/sigpipe.hpp"
#include "os/threads.hpp"
#include "os/unique_fd.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include <array>
#include <cerrno>
#include <climits>
#include <deque>
#include <mutex>
#include <string>

namespace gyre::detail {
namespace {

constexpr std::size_t most_queued_bytes = std::size_t{1} << 20;
constexpr std::chrono::seconds patience_with_reader{3};

constexpr std::string_view line_start = "gyre: ";

mode_t file_type() noexcept {
  struct stat status{};
  return fstat(STDERR_FILENO, &status) == 0 ? status.st_mode : 0;
}

/// False if standard error is closed, or a connection has taken its number.
bool has_destination() noexcept {
  return is_standard_stream(STDERR_FILENO) || (file_type() != 0 && !S_ISSOCK(file_type()));
}

/// Writes what standard error takes at once of the line for `message`, and gives the count. A file has no reader to
/// wait for. It takes no memory, so that a lack of it can be reported.
std::size_t write_without_waiting(std::string_view message) noexcept {
  const auto part = [](std::string_view text) { return iovec{const_cast<char*>(text.data()), text.size()}; };
  const std::array parts{part(line_start), part(message), part("\n")};
  const sigpipe_blocker blocked;
  ssize_t count = pwritev2(STDERR_FILENO, parts.data(), parts.size(), -1, S_ISREG(file_type()) ? 0 : RWF_NOWAIT);
  if (count < 0 && errno == EOPNOTSUPP) {
    // A terminal takes no such flag, and neither does a pipe on older kernels.
    const unique_fd own = new_descriptor(open("/proc/self/fd/2", O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
    count = writev(own.get(), parts.data(), parts.size());
  }
  blocked.discard();
  return static_cast<std::size_t>(std::max<ssize_t>(count, 0));
}

/// Blocks until it has written some of the text, and gives the count. After a failure, all of it counts as written.
std::size_t write_waiting(std::string_view text) noexcept {
  while (has_destination()) {
    const ssize_t count = write(STDERR_FILENO, text.data(), std::min<std::size_t>(text.size(), PIPE_BUF));
    if (count > 0) return static_cast<std::size_t>(count);
    if (count == 0 || (errno != EAGAIN && errno != EINTR)) break;
    pollfd room{.fd = STDERR_FILENO, .events = POLLOUT, .revents = 0};
    poll(&room, 1, -1);
  }
  return text.size();
}

class line_queue {
 public:
  void write(std::string_view message) {
    const std::lock_guard lock(mutex_);
    const std::size_t written = lines_.empty() && dropped_ == 0 ? write_without_waiting(message) : 0;
    if (written > line_start.size() + message.size()) return;
    if (dropped_ != 0 || queued_bytes_ >= most_queued_bytes) {
      ++dropped_;
    } else {
      push(fmt::format("{}{}\n", line_start, message).substr(written));
    }
    if (writer_in_ == getpid()) return;
    start_detached_thread("gyre-log", runs_code_of::gyre, [this] { write_all(); });  // Or else the next line tries.
    writer_in_ = getpid();
  }

  void flush() noexcept {
    if (writer_in_ != getpid()) return;
    std::unique_lock lock(mutex_);
    for (std::uint64_t seen = ~writes_; writer_in_ != 0 && std::exchange(seen, writes_) != writes_;) {
      progressed_.wait_for(lock, patience_with_reader, [&] { return writer_in_ == 0 || writes_ != seen; });
    }
  }

 private:
  void push(std::string line) { queued_bytes_ += lines_.emplace_back(std::move(line)).size(); }

  /// Queues the count of dropped lines, once there is room for many more.
  void admit_lines_again() noexcept {
    if (dropped_ == 0 || queued_bytes_ > most_queued_bytes / 2) return;
    try {
      push(fmt::format("{}{} messages were dropped here, because standard error was not read fast enough\n", line_start,
                       dropped_));
      dropped_ = 0;
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the count goes on
    }
  }

  void write_all() noexcept {
    std::unique_lock lock(mutex_);
    for (admit_lines_again(); !lines_.empty(); admit_lines_again()) {
      for (std::string_view rest = lines_.front(); !rest.empty(); ++writes_) {
        lock.unlock();
        progressed_.notify_all();
        rest.remove_prefix(write_waiting(rest));
        lock.lock();
      }
      queued_bytes_ -= lines_.front().size();
      lines_.pop_front();
    }
    writer_in_ = 0;
    progressed_.notify_all();
  }

  std::mutex mutex_;
  thread_condition progressed_;
  std::deque<std::string> lines_;
  std::size_t queued_bytes_ = 0;
  std::uint64_t dropped_ = 0;
  std::uint64_t writes_ = 0;
  /// The process that has a writer, or 0. A forked child has none, and may find the mutex held for good.
  std::atomic<pid_t> writer_in_{0};
};

// Made at the start, when there is memory for it.
[[maybe_unused]] const line_queue& early_line_queue = immortal<line_queue>();

}  // namespace

void write_to_standard_error(std::string_view message) noexcept {
  try {
    if (has_destination()) immortal<line_queue>().write(message);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): there is nowhere left to say so
  }
}

// This runs after the destructors of statics, which may log.
[[gnu::destructor]] void flush_standard_error() noexcept { immortal<line_queue>().flush(); }

}  // namespace gyre::detail
