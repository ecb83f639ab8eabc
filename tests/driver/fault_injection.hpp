// Makes the kernel and the heap fail, for the process that asks.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <initializer_list>
#include <limits>

namespace testing {

/// Makes system calls fail for good, on this thread and those that it starts, as a container's seccomp profile does.
void forbid(std::initializer_list<long> calls, int error);

/// System calls that fail on demand, on the thread that asked for them and those that it starts.
class failing_calls {
 public:
  /// Null, and the test is reported as skipped, if the kernel cannot do it. Once for each process.
  static failing_calls* intercept(std::initializer_list<long> calls);

  /// Lets `after` calls through, and fails the next `times`.
  void fail(int error, long times = std::numeric_limits<int>::max(), long after = 0) noexcept;
  void heal() noexcept { to_fail_ = 0; }

  [[nodiscard]] long failures() const noexcept { return failures_; }

 private:
  void answer(int listener) noexcept;

  std::atomic<int> error_{0};
  std::atomic<long> to_pass_{0};
  std::atomic<long> to_fail_{0};
  std::atomic<long> failures_{0};
};

/// Lets this thread make `allowed` more allocations, and fails the rest for as long as it lives.
/// `before_failing` is called inside each that fails.
class failing_heap {
 public:
  explicit failing_heap(std::size_t allowed, std::function<void()> before_failing = nullptr) noexcept;
  failing_heap(failing_heap&&) = delete;
  ~failing_heap();

  [[nodiscard]] bool has_failed() const noexcept { return failed_; }

  /// For `operator new`.
  static bool allows_allocation() noexcept;

 private:
  mutable std::size_t allowed_;
  std::function<void()> before_failing_;
  mutable bool failed_ = false;
};

}  // namespace testing
