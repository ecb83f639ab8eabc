// The default log never makes a loop wait for its reader.

#include <gyre/base/log.hpp>

#include "support/own_process.hpp"
#include "support/support.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <sstream>

using namespace testing;

namespace {

/// Has a loop log the numbers from 0 on, each in a long line, and waits until it has.
void log_numbers(gyre::event_loop& loop, int count) {
  for (int number = 0; number < count; ++number) {
    loop.execute([number] { throw std::runtime_error(fmt::format("{:.<200}#{}#", "", number)); });
  }
  REQUIRE(loop.submit([] {}).wait_for(60s));
}

/// How many of the numbers `text` has or accounts for, in order.
int numbers_accounted_for(const std::string& text) {
  std::istringstream lines(text);
  int next = 0;
  for (std::string line; std::getline(lines, line);) {
    if (contains(line, "messages were dropped")) next += std::stoi(line.substr(line.find(' ')));
    if (line.starts_with("gyre: ") && contains(line, fmt::format(".#{}#", next))) ++next;
  }
  return next;
}

}  // namespace

TEST_CASE("a standard error that nobody reads holds up no loop, and what does not fit is counted") {
  if (!in_own_process()) return;
  constexpr int count = 6000;
  std::array<int, 2> ends{};
  REQUIRE((pipe2(ends.data(), O_CLOEXEC) == 0 && dup2(ends[1], STDERR_FILENO) == STDERR_FILENO));
  alarm(120);
  gyre::event_loop loop({.stall_threshold = 1h});
  log_numbers(loop, count);

  std::string text;
  std::array<char, 65'536> buffer{};
  while (!text.ends_with("not read fast enough\n")) {
    const ssize_t size = read(ends[0], buffer.data(), buffer.size());
    REQUIRE(size > 0);
    text.append(buffer.data(), static_cast<std::size_t>(size));
  }
  CHECK(text.size() < std::size_t{5} << 18);
  CHECK(numbers_accounted_for(text) == count);
}

TEST_CASE("a line is on a terminal when the call returns, also if standard error is close-on-exec") {
  if (!in_own_process()) return;
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
  std::array<char, 64> text{};
  REQUIRE((unlockpt(terminal) == 0 && ptsname_r(terminal, text.data(), text.size()) == 0));
  REQUIRE(dup3(open(text.data(), O_WRONLY | O_NOCTTY), STDERR_FILENO, O_CLOEXEC) == STDERR_FILENO);
  alarm(60);
  if (fork() == 0) {
    gyre::detail::log("last words");
    _exit(0);
  }
  REQUIRE(read(terminal, text.data(), text.size()) > 0);
  CHECK(std::string_view(text.data()).starts_with("gyre: "));
}

TEST_CASE("what the log has queued is written at exit") {
  constexpr int count = 2000;
  if (const auto ending = ending_of_own_process()) {
    CHECK(numbers_accounted_for(ending->output) == count);
    CHECK_FALSE(contains(ending->output, "dropped"));
    return;
  }
  // The reader gets nothing until the process is on its way out.
  std::array<int, 2> ends{};
  REQUIRE(pipe2(ends.data(), O_CLOEXEC) == 0);
  const int output = dup(STDERR_FILENO);
  std::array<int, 2> go{};
  REQUIRE(pipe2(go.data(), O_CLOEXEC) == 0);
  if (fork() == 0) {
    close(go[1]);
    close(ends[1]);
    char ignored = 0;
    const bool is_set_up = read(go[0], &ignored, 1) == 0 && dup2(ends[0], 0) == 0 && dup2(output, 1) == 1;
    _exit(is_set_up ? execlp("cat", "cat", nullptr) : 1);
  }
  dup2(ends[1], STDERR_FILENO);
  alarm(120);
  gyre::event_loop loop({.stall_threshold = 1h});
  log_numbers(loop, count);
  close(go[1]);
  std::exit(0);  // NOLINT(concurrency-mt-unsafe): only one thread calls it
}
