#include <gyre/process/process.hpp>

#include <gyre/base/errors.hpp>
#include <gyre/base/log.hpp>
#include <gyre/flow/shield.hpp>
#include <gyre/flow/when.hpp>
#include <gyre/io/raw.hpp>
#include <gyre/loop/sleep.hpp>
#include <gyre/stream/buffered_reader.hpp>
#include <gyre/task/this_task.hpp>
#include "io/call_detached.hpp"
#include "os/sys.hpp"
#include "os/unique_fd.hpp"
#include "process/launch.hpp"

#include <fmt/core.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <mutex>
#include <optional>
#include <stdexcept>

namespace gyre {
namespace {

using namespace std::chrono_literals;

void reap_blocking(int id) noexcept {
  while (sys::waitpid(id, nullptr, 0) < 0 && errno == EINTR) {
  }
}

task<> feed(std::optional<pipe_stream>& input, const_bytes bytes) {
  if (!input) co_return;
  try {
    co_await input->write_all(bytes);
  } catch (const std::system_error& failure) {
    if (failure.code() != std::errc::broken_pipe) throw;
  }
  input->close();
}

task<> collect(std::optional<pipe_stream>& output, std::string& into, std::size_t max_size) {
  if (!output || !output->is_open()) co_return;
  buffered_reader reader(*output);
  into = co_await reader.read_to_end(max_size);
}

}  // namespace

/// Until it is reaped the number is this child's, so reaping and signalling exclude each other.
class process::child {
 public:
  child(detail::launched made, const std::string& program, bool own_group)
      : made_(std::move(made)),
        name_(fmt::format("{} (process {})", detail::in_quotes(program), made_.id)),
        ended_(detail::new_descriptor(sys::syscall(SYS_pidfd_open, made_.id, 0))),
        own_group_(own_group) {}
  child(child&&) = delete;

  ~child() {
    signal(SIGKILL);  // First, because a group can be reached only while its leader has not been reaped.
    if (try_reap()) return;
    try {
      detail::call_detached(detail::blocking_work::files, [id = made_.id] { reap_blocking(id); });
    } catch (const std::system_error&) {
      reap_blocking(made_.id);
    }
  }

  /// Gives 0 or an `errno`.
  int signal(int number) noexcept {
    const std::lock_guard lock(mutex_);
    return reaped_ || sys::kill(own_group_ ? -made_.id : made_.id, number) == 0 ? 0 : errno;
  }

  // Before Linux 5.3, and in some sandboxes, there is no descriptor for a process, and only asking again will do.
  static task<exit_status> wait(std::shared_ptr<child> self) {
    co_await yield();
    for (auto pause = 1ms; !self->try_reap(); pause = std::min(2 * pause, 50ms)) {
      if (self->ended_) {
        co_await wait_ready(self->ended_.get(), interest::read);
      } else {
        co_await sleep_for(pause);
      }
    }
    if (self->status_) co_return *self->status_;
    detail::throw_errno(ECHILD, "wait for " + self->name_, "something else reaped it; do not ignore SIGCHLD");
  }

  static task<process_result> communicate(std::shared_ptr<child> self, held<const_bytes> bytes, std::size_t max_size) {
    process_result result;
    std::exception_ptr failure;
    try {
      auto& pipes = self->made_.pipes;
      co_await when_all(feed(pipes[0], bytes.view()), collect(pipes[1], result.output, max_size),
                        collect(pipes[2], result.errors, max_size));
      result.status = co_await wait(self);
      co_return result;
    } catch (...) {
      failure = std::current_exception();
    }
    if (self->signal(SIGKILL) == 0) co_await shield(wait(self));
    std::rethrow_exception(failure);
  }

  pipe_stream& piped(std::size_t stream, const char* option) {
    if (auto& end = made_.pipes.at(stream)) return *end;
    throw std::logic_error(fmt::format("{0} has no pipe for its {1}; start it with .{1} = stdio::pipe", name_, option));
  }

  [[nodiscard]] int id() const noexcept { return made_.id; }
  [[nodiscard]] const std::string& name() const noexcept { return name_; }

 private:
  bool try_reap() noexcept {
    const std::lock_guard lock(mutex_);
    if (reaped_) return true;
    int raw = 0;
    const int found = sys::waitpid(made_.id, &raw, WNOHANG);
    if (found > 0)
      status_ = WIFSIGNALED(raw) ? exit_status{128 + WTERMSIG(raw), WTERMSIG(raw)} : exit_status{WEXITSTATUS(raw)};
    return reaped_ = found != 0;
  }

  detail::launched made_;
  std::string name_;
  detail::unique_fd ended_;  ///< Readable once the child has ended.
  bool own_group_;

  std::mutex mutex_;
  bool reaped_ = false;
  std::optional<exit_status> status_;
};

std::string exit_status::to_string() const {
  return signal != 0 ? fmt::format("signal {}", signal) : fmt::format("exit status {}", code);
}

process process::start(const std::vector<std::string>& words, const process_options& options) {
  detail::launched made = detail::launch(words, options);
  process started;
  started.child_ = std::make_shared<child>(std::move(made), words.front(), options.own_group);
  return started;
}

const std::shared_ptr<process::child>& process::started() const {
  if (!child_) detail::throw_misuse("this process was moved from or never started");
  return child_;
}

pipe_stream& process::input() { return started()->piped(0, "input"); }
pipe_stream& process::output() { return started()->piped(1, "output"); }
pipe_stream& process::errors() { return started()->piped(2, "errors"); }

task<exit_status> process::wait() { return child::wait(started()); }

task<process_result> process::communicate(held<const_bytes> bytes, std::size_t max_size) {
  if (!bytes.empty()) static_cast<void>(input());
  return child::communicate(started(), std::move(bytes), max_size);
}

void process::send_signal(int number) {
  if (const int failure = started()->signal(number)) {
    detail::throw_errno(failure, fmt::format("send signal {} to {}", number, to_string()));
  }
}

int process::id() const { return started()->id(); }

std::string process::to_string() const { return child_ ? child_->name() : "no process"; }

}  // namespace gyre
