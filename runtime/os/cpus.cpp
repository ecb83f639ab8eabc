#include "os/cpus.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <fstream>
#include <mutex>

namespace gyre::detail {
namespace {

// What a thread had before its outermost pin.
constinit thread_local const cpu_set* own_before_pin = nullptr;
constinit const cpu_set* main_before_pin = nullptr;  // Under the mutex, as is the main thread's pinning.
constinit std::mutex main_pin_mutex;

void unpin_forked_child() noexcept {
  main_before_pin = nullptr;
  main_pin_mutex.unlock();
  if (own_before_pin != nullptr) own_before_pin->apply();
}

std::optional<std::size_t> quota_in(const std::string& folder) {
  long long quota = 0;
  long long period = 0;
  if (std::ifstream unified(folder + "/cpu.max"); unified) {
    unified >> quota >> period;  // "max" leaves both zero.
  } else {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<std::size_t>((quota + period - 1) / period);
}

}  // namespace

cpu_set cpu_set::of(pid_t thread) noexcept {
  cpu_set set;
  sched_getaffinity(thread, sizeof set.bits_, set.bits_.data());
  return set;
}

cpu_set cpu_set::of_this_thread() noexcept { return own_before_pin != nullptr ? *own_before_pin : of(0); }

cpu_set cpu_set::of_process() noexcept {
  const std::lock_guard lock(main_pin_mutex);
  return main_before_pin != nullptr ? *main_before_pin : of(getpid());
}

std::size_t cpu_set::size() const noexcept { return static_cast<std::size_t>(CPU_COUNT_S(sizeof bits_, bits_.data())); }

cpu_set cpu_set::only_member(std::size_t index) const noexcept {
  cpu_set set;
  const std::size_t wanted = index % std::max<std::size_t>(size(), 1);
  for (std::size_t cpu = 0, found = 0; cpu < sizeof bits_ * CHAR_BIT; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof bits_, bits_.data()) && found++ == wanted)
      CPU_SET_S(cpu, sizeof bits_, set.bits_.data());
  }
  return set;
}

void cpu_set::apply() const noexcept { sched_setaffinity(0, sizeof bits_, bits_.data()); }

cpu_pin::cpu_pin(const cpu_set& cpus) noexcept {
  [[maybe_unused]] static const int registered =
      pthread_atfork([] { main_pin_mutex.lock(); }, [] { main_pin_mutex.unlock(); }, &unpin_forked_child);
  const std::lock_guard lock(main_pin_mutex);
  if (own_before_pin == nullptr) own_before_pin = &before_;
  if (gettid() == getpid()) main_before_pin = own_before_pin;
  cpus.apply();
}

cpu_pin::~cpu_pin() {
  const std::lock_guard lock(main_pin_mutex);
  before_.apply();
  if (own_before_pin == &before_) own_before_pin = nullptr;
  if (main_before_pin == &before_) main_before_pin = nullptr;
}

std::optional<std::size_t> cgroup_cpu_quota(const std::string& root) {
  std::optional<std::size_t> least;
  std::ifstream memberships(root + "/proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string group;
  while (std::getline(memberships, id, ':') && std::getline(memberships, controllers, ':') &&
         std::getline(memberships, group)) {
    if (!controllers.empty() && (',' + controllers + ',').find(",cpu,") == std::string::npos) continue;
    const std::string mount = root + (controllers.empty() ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu");
    // Every ancestor's limit holds too. In a container, only the last of them may be visible.
    for (std::size_t end = group.size(); end != std::string::npos; end = group.rfind('/')) {
      group.resize(end);
      if (const auto quota = quota_in(mount + group)) least = std::min(*quota, least.value_or(*quota));
    }
  }
  return least;
}

}  // namespace gyre::detail
