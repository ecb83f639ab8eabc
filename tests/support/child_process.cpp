#include "support/child_process.hpp"

#include "support/support.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <stdexcept>
#include <system_error>

namespace testing {

child_process::child_process(const std::vector<std::string>& words) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (const std::string& word : words) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);

  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::system_category(), "pipe");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
  const int failure = posix_spawnp(&pid_, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  output_ = ends[0];
  if (failure == 0) return;
  close(output_);
  throw std::system_error(failure, std::system_category(), "start " + words[0]);
}

child_process::~child_process() {
  close(output_);
  if (pid_ == 0) return;
  signal(SIGKILL);
  waitpid(pid_, nullptr, 0);
}

void child_process::signal(int number) const {
  if (pid_ != 0) kill(pid_, number);
}

bool child_process::read_more() {
  pollfd watched{.fd = output_, .events = POLLIN, .revents = 0};
  const int ready = poll(&watched, 1, 60'000);
  if (ready == 0) throw std::runtime_error("a child process has been silent for a minute, after: " + unread_);
  if (ready < 0) return errno == EINTR;
  std::array<char, 4096> buffer{};
  const ssize_t size = read(output_, buffer.data(), buffer.size());
  if (size > 0) unread_.append(buffer.data(), static_cast<std::size_t>(size));
  return size > 0;
}

std::string child_process::read_line() {
  while (unread_.find('\n') == std::string::npos && read_more()) {
  }
  std::string line = unread_.substr(0, unread_.find('\n'));
  unread_.erase(0, line.size() + 1);
  return line;
}

gyre::endpoint child_process::listening_address() {
  constexpr std::string_view lead = "listening on ";
  std::string skipped;
  for (std::string line = read_line(); !line.empty(); line = read_line()) {
    if (line.starts_with(lead)) return gyre::endpoint(line.substr(lead.size()));
    skipped += line + '\n';
  }
  throw std::runtime_error("the server did not start: " + skipped);
}

child_process::ending child_process::finish() {
  while (read_more()) {
  }
  int status = 0;
  while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  pid_ = 0;
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), std::move(unread_)};
}

std::string sample(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "samples" / name;
}

std::string source_path(const std::string& relative) { return GYRE_SOURCE_ROOT "/" + relative; }

bool have_program(const std::string& name) {
  const bool found = child_process({"sh", "-c", "command -v \"$0\"", name}).finish().status == 0;
  if (!found) skip(name + " is not installed");
  return found;
}

}  // namespace testing
