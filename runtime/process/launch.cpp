#include "process/launch.hpp"

#include <gyre/base/errors.hpp>
#include <gyre/base/log.hpp>
#include "io/patience.hpp"
#include "os/cpus.hpp"
#include "os/sys.hpp"
#include "process/pipes.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <stdexcept>

namespace gyre::detail {
namespace {

char* as_argument(const std::string& text) {
  if (text.find('\0') == std::string::npos) return const_cast<char*>(text.c_str());
  throw std::invalid_argument(in_quotes(text) + " holds a zero byte, which cannot be passed to a program");
}

std::vector<char*> environment_for(const process_options& options) {
  std::vector<char*> entries;
  for (char** each = environ; options.inherit_environment && each != nullptr && *each != nullptr; ++each) {
    entries.push_back(*each);
  }
  for (const std::string& entry : options.environment) {
    const std::size_t equals = entry.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw std::invalid_argument("the environment entry " + in_quotes(entry) + " is not of the form NAME=value");
    }
    const std::string_view start(entry.data(), equals + 1);
    std::erase_if(entries, [start](std::string_view other) { return other.starts_with(start); });
    entries.push_back(as_argument(entry));
  }
  entries.push_back(nullptr);
  return entries;
}

/// What `posix_spawn` is to do between the fork and the program.
class launcher {
 public:
  explicit launcher(const std::string& program) : program_(in_quotes(program)) {
    posix_spawn_file_actions_init(&actions_);
    posix_spawnattr_init(&attributes_);
  }
  launcher(launcher&&) = delete;
  ~launcher() {
    posix_spawnattr_destroy(&attributes_);
    posix_spawn_file_actions_destroy(&actions_);
  }

  void direct(int stream, stdio wanted) {
    if (wanted == stdio::pipe) {
      add_pipe(stream);
    } else if (wanted == stdio::null) {
      check(posix_spawn_file_actions_addopen(&actions_, stream, "/dev/null", O_RDWR, 0));
    } else if (wanted == stdio::output) {
      if (stream != STDERR_FILENO) throw std::invalid_argument("stdio::output is only for a process's errors");
      check(posix_spawn_file_actions_adddup2(&actions_, STDOUT_FILENO, stream));
    }
  }

  void start_in(const std::string& directory) {
    place_ = " in " + in_quotes(directory);
    check(posix_spawn_file_actions_addchdir_np(&actions_, as_argument(directory)));
  }

  // Programs expect no signal to be blocked, and to die of SIGPIPE, whatever this process chose for itself.
  launched start(char* const* arguments, char* const* environment, bool own_group) {
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes_, &signals);
    sigaddset(&signals, SIGPIPE);
    posix_spawnattr_setsigdefault(&attributes_, &signals);
    const int flags = POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | (own_group ? POSIX_SPAWN_SETPGROUP : 0);
    posix_spawnattr_setflags(&attributes_, static_cast<short>(flags));
    const cpu_pin lifted(cpu_set::of_this_thread());
    check(try_patiently(ETXTBSY, [&] {
      return sys::posix_spawnp(&made_.id, arguments[0], &actions_, &attributes_, arguments, environment);
    }));
    return std::move(made_);
  }

 private:
  void add_pipe(int stream) {
    constexpr std::array roles{"input", "output", "errors"};
    const auto index = static_cast<std::size_t>(stream);
    raw_pipe ends = open_pipe();
    unique_fd& ours = stream == STDIN_FILENO ? ends.writer : ends.reader;
    unique_fd& theirs = stream == STDIN_FILENO ? ends.reader : ends.writer;
    check(posix_spawn_file_actions_adddup2(&actions_, theirs.get(), stream));
    their_ends_.push_back(std::move(theirs));
    made_.pipes.at(index) = own_pipe_end(std::move(ours), fmt::format("the {} of {}", roles.at(index), program_));
  }

  void check(int failure) const {
    if (failure == 0) return;
    throw_errno(failure, "start " + program_ + place_,
                failure == ENOENT ? "check the path or PATH, and give each argument as a word of its own" : "");
  }

  std::string program_;
  std::string place_;
  posix_spawn_file_actions_t actions_{};
  posix_spawnattr_t attributes_{};
  std::vector<unique_fd> their_ends_;
  launched made_;
};

}  // namespace

launched launch(const std::vector<std::string>& words, const process_options& options) {
  if (words.empty()) throw std::invalid_argument("a process needs at least one word, the program's name");
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), &as_argument);
  const std::vector<char*> environment = environment_for(options);

  launcher plan(words.front());
  plan.direct(STDIN_FILENO, options.input);
  plan.direct(STDOUT_FILENO, options.output);
  plan.direct(STDERR_FILENO, options.errors);
  if (!options.directory.empty()) plan.start_in(options.directory);
  return plan.start(arguments.data(), environment.data(), options.own_group);
}

}  // namespace gyre::detail
