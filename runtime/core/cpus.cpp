#include "core/cpus.hpp"

#include <unistd.h>

#include <algorithm>
#include <climits>
#include <fstream>

namespace gyre::detail {
namespace {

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

cpu_set cpu_set::of_process() noexcept { return of(getpid()); }

cpu_set cpu_set::only(unsigned cpu) noexcept {
  cpu_set set;
  CPU_SET_S(cpu, sizeof set.bits_, set.bits_.data());
  return set;
}

std::vector<unsigned> cpu_set::members() const {
  std::vector<unsigned> cpus;
  for (unsigned cpu = 0; cpu < sizeof bits_ * CHAR_BIT; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof bits_, bits_.data())) cpus.push_back(cpu);
  }
  return cpus;
}

void cpu_set::apply() const noexcept { sched_setaffinity(0, sizeof bits_, bits_.data()); }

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
