#pragma once

#include <gyre/io/endpoint.hpp>

#include <string>
#include <vector>

namespace testing {

/// A program that a test has started. Its standard output and standard error come through one pipe.
/// Each call gives up after a minute and throws, and the destructor kills a program that is still running.
class child_process {
 public:
  /// The first word is a path, or a name to look for in `PATH`.
  explicit child_process(const std::vector<std::string>& words);
  child_process(child_process&&) = delete;
  ~child_process();

  [[nodiscard]] int pid() const noexcept { return pid_; }
  void signal(int number) const;

  /// The next line of output, without its end. Empty once the output has ended.
  std::string read_line();

  /// Reads a sample server's start-up line.
  gyre::endpoint listening_address();

  struct ending {
    int status;  ///< The exit status, or the negated number of the signal that killed it.
    std::string output;
  };

  /// Waits for the end, and gives the output that has not been read.
  ending finish();

 private:
  bool read_more();

  int pid_ = 0;
  int output_ = -1;
  std::string unread_;
};

/// The path of a sample, such as `gyre-echo`.
std::string sample(const std::string& name);

/// The path of a file of the project, such as `samples/echo.cpp`.
std::string source_path(const std::string& relative);

/// Whether a program is in `PATH`. If not, the test is reported as skipped.
bool have_program(const std::string& name);

}  // namespace testing
