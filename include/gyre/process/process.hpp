#pragma once

#include <gyre/io/bytes.hpp>
#include <gyre/process/pipe.hpp>
#include <gyre/task/task.hpp>

#include <csignal>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace gyre {

/// Where a child's standard stream leads.
enum class stdio : std::uint8_t {
  inherit,  ///< To this process's own.
  pipe,     ///< To a pipe, whose other end the `process` has.
  null,     ///< To `/dev/null`.
  output,   ///< For `errors` only: wherever the output goes.
};

/// For `process::start`.
struct process_options {
  stdio input = stdio::inherit;   ///< Where its standard input comes from.
  stdio output = stdio::inherit;  ///< Where its standard output goes.
  stdio errors = stdio::inherit;  ///< Where its standard error goes.

  /// Where it starts; by default, where this process is.
  std::string directory{};

  /// `NAME=value` entries, which add to this process's variables or replace them.
  std::vector<std::string> environment{};
  /// Without this, it gets only those entries.
  bool inherit_environment = true;

  /// Makes it lead a process group, all of which gets the signals that are sent to it while it runs.
  bool own_group = false;
};

/// How a child ended.
struct exit_status {
  int code = 0;    ///< What it gave to `exit`, or as in a shell 128 plus the signal.
  int signal = 0;  ///< What killed it, or 0.

  /// Whether it exited with 0.
  [[nodiscard]] bool success() const noexcept { return code == 0; }

  /// Such as `exit status 1` or `signal 9`.
  [[nodiscard]] std::string to_string() const;

  /// Compares both members.
  friend bool operator==(const exit_status&, const exit_status&) = default;
};

/// What `process::communicate` gives. A stream that was not piped leaves its string empty.
struct process_result {
  exit_status status;
  std::string output;
  std::string errors;
};

/// A child process. One that is still running when this is destroyed is killed, and is reaped without blocking.
class process {
 public:
  /// Runs a program. The first word is a path, or a name to look for in this process's `PATH`; no shell reads the
  /// words. It needs no loop, and returns once the program has been loaded.
  /// Throws: `std::system_error` if it cannot be run; `std::invalid_argument`.
  [[nodiscard]] static process start(const std::vector<std::string>& words, const process_options& options = {});

  process() = default;
  process(process&&) = default;
  process& operator=(process&&) = default;
  ~process() = default;

  /// This process's ends of the pipes. Each throws `std::logic_error` unless its option was `stdio::pipe`.
  [[nodiscard]] pipe_stream& input();
  [[nodiscard]] pipe_stream& output();
  [[nodiscard]] pipe_stream& errors();

  /// Waits for the end. It may be called again. A child that fills a pipe that nobody reads never ends.
  ///
  /// Cancellation: safe; the child runs on.
  task<exit_status> wait();

  /// Writes `bytes` to the input and closes it, while reading the output and the errors where they are piped, and then
  /// waits for the end. A child may leave input unread. More than `max_size` bytes of either fail as `too_long`.
  ///
  /// Cancellation: like a failure, it kills the child and reaps it.
  task<process_result> communicate(held<const_bytes> bytes = const_bytes(),
                                   std::size_t max_size = std::size_t{64} << 20);

  /// Signals the child. It does nothing once that has been reaped, so it cannot reach a stranger with the same number.
  /// Throws: `std::system_error`.
  void send_signal(int number = SIGTERM);

  /// The child's process id.
  [[nodiscard]] int id() const;

  /// Such as `"sort" (process 123)`.
  [[nodiscard]] std::string to_string() const;

 private:
  class child;

  [[nodiscard]] const std::shared_ptr<child>& started() const;

  std::shared_ptr<child> child_;
};

}  // namespace gyre
