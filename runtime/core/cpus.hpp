#pragma once

#include <sched.h>

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace gyre::detail {

/// The CPUs that a thread may run on.
class cpu_set {
 public:
  static cpu_set of_this_thread() noexcept { return of(0); }
  static cpu_set of_process() noexcept;
  static cpu_set only(unsigned cpu) noexcept;

  [[nodiscard]] std::vector<unsigned> members() const;

  /// Confines the calling thread to the set. CPUs may have gone offline since it was read, so this cannot fail.
  void apply() const noexcept;

 private:
  static cpu_set of(pid_t thread) noexcept;

  std::array<cpu_set_t, 8> bits_{};  // Room for the 8192 CPUs that Linux can be built for.
};

/// The CPUs' worth of time that this process's cgroups allow, rounded up, if they set a limit.
/// `root` is put before every path that is read.
std::optional<std::size_t> cgroup_cpu_quota(const std::string& root = "");

}  // namespace gyre::detail
