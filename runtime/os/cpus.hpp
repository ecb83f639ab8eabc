#pragma once

#include <sched.h>

#include <array>
#include <cstddef>
#include <optional>
#include <string>

namespace gyre::detail {

/// The CPUs that a thread may run on.
class cpu_set {
 public:
  /// Those of the calling thread, and of the main thread. Both look past a `cpu_pin`, which is for one loop alone.
  static cpu_set of_this_thread() noexcept;
  static cpu_set of_process() noexcept;

  /// One member alone. The members take `index` in turn.
  [[nodiscard]] cpu_set only_member(std::size_t index) const noexcept;

  [[nodiscard]] std::size_t size() const noexcept;

  /// Confines the calling thread to the set. CPUs may have gone offline since it was read, so this cannot fail.
  void apply() const noexcept;

 private:
  friend class cpu_pin;

  static cpu_set of(pid_t thread) noexcept;

  std::array<cpu_set_t, 8> bits_{};  // Room for the 8192 CPUs that Linux can be built for.
};

/// Keeps the calling thread on some CPUs for as long as it lives. A child that the thread forks is free of it.
class cpu_pin {
 public:
  explicit cpu_pin(const cpu_set& cpus) noexcept;
  cpu_pin(cpu_pin&&) = delete;
  ~cpu_pin();

 private:
  const cpu_set before_ = cpu_set::of(0);
};

/// The CPUs' worth of time that this process's cgroups allow, rounded up, if they set a limit.
/// `root` is put before every path that is read.
std::optional<std::size_t> cgroup_cpu_quota(const std::string& root = "");

}  // namespace gyre::detail
