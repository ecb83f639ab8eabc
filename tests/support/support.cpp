#include "support/support.hpp"

#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <stdexcept>

namespace testing {
namespace {

std::string proc_folder(int process) { return process == 0 ? "/proc/self" : "/proc/" + std::to_string(process); }

gyre::loop_options choose_driver(bool with_blocking_queue) {
  gyre::loop_options options;
  SUBCASE("automatic") { options.driver = gyre::driver::automatic; }
  if (with_blocking_queue) {
    SUBCASE("blocking queue") { options.driver = gyre::driver::blocking_queue; }
  }
  return options;
}

}  // namespace

gyre::loop_options each_driver() { return choose_driver(true); }
gyre::loop_options each_io_driver() { return choose_driver(false); }

int rounds_for_machine(int usual) noexcept {
  const bool emulated = std::getenv("GYRE_TEST_EMULATED") != nullptr;  // NOLINT(concurrency-mt-unsafe): only read
  return emulated ? usual / 200 : usual;
}

bool eventually(const gyre::detail::unique_function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + 30s;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(200us);
  }
  return true;
}

void settle(gyre::event_loop& loop) {
  loop.submit([] {}).get();
}

loop_blocker::loop_blocker(gyre::event_loop& loop) : held_(std::make_shared<std::atomic<bool>>(false)) {
  blocking_ = loop.submit([held = held_] {
    *held = true;
    held->notify_all();
    held->wait(true);
  });
  held_->wait(false);
}

void loop_blocker::release() {
  *held_ = false;
  held_->notify_all();
  blocking_.wait();
}

struct captured_log::lines {
  std::mutex mutex;
  std::vector<std::string> all;
};

captured_log::captured_log() : lines_(std::make_unique<lines>()) {
  gyre::set_log_sink([kept = lines_.get()](std::string_view line) {
    const std::lock_guard lock(kept->mutex);
    kept->all.emplace_back(line);
  });
}

captured_log::~captured_log() { gyre::set_log_sink(nullptr); }

std::string captured_log::text() const {
  const std::lock_guard lock(lines_->mutex);
  std::string joined;
  for (const std::string& line : lines_->all) joined += line + '\n';
  return joined;
}

std::size_t captured_log::count(std::string_view part) const {
  const std::lock_guard lock(lines_->mutex);
  return static_cast<std::size_t>(
      std::ranges::count_if(lines_->all, [&](const std::string& line) { return contains(line, part); }));
}

void busy_wait(std::chrono::nanoseconds time) {
  const auto end = std::chrono::steady_clock::now() + time;
  while (std::chrono::steady_clock::now() < end) {
  }
}

std::vector<unsigned> allowed_cpus() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  std::vector<unsigned> cpus;
  for (unsigned cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) cpus.push_back(cpu);
  }
  return cpus;
}

std::size_t open_descriptors(int process) {
  const std::filesystem::directory_iterator entries(proc_folder(process) + "/fd");
  return static_cast<std::size_t>(std::distance(begin(entries), end(entries)));
}

std::size_t resident_bytes(int process) { return status_field("VmRSS", process) * 1024; }

std::vector<int> threads_named(std::string_view prefix) {
  std::vector<int> found;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string name;
    std::ifstream(thread.path() / "comm") >> name;
    if (name.starts_with(prefix)) found.push_back(std::stoi(thread.path().filename()));
  }
  return found;
}

std::size_t status_field(std::string_view name, int process) {
  std::ifstream status(proc_folder(process) + "/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(name) && line[name.size()] == ':') return std::stoul(line.substr(name.size() + 1));
  }
  throw std::runtime_error("no such field in the status of a process");
}

}  // namespace testing
