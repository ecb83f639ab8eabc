// What most tests need.
#pragma once

#include <gyre/gyre.hpp>
#include "support/dice.hpp"

#define DOCTEST_CONFIG_SUPER_FAST_ASSERTS
#include <doctest/doctest.h>

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <ostream>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

using namespace std::chrono_literals;

namespace testing {

/// True under ASan or TSan, where memory figures mean nothing.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr bool sanitized = true;
#elif defined(__has_feature)
inline constexpr bool sanitized = __has_feature(address_sanitizer) || __has_feature(thread_sanitizer);
#else
inline constexpr bool sanitized = false;
#endif

/// How many rounds a long test makes: `usual`, or one in 200 of them on the emulated machine of `tools/dev old-kernel`.
int rounds_for_machine(int usual) noexcept;

/// Reports the file's run as skipped, if it otherwise passes. For a test that needs a program that is not installed.
void skip(std::string_view reason);

/// Runs the rest of a test once for each driver, as subcases, and gives the options for this run.
gyre::loop_options each_driver();

/// The same for the drivers that do I/O.
gyre::loop_options each_io_driver();

inline gyre::loop_options virtual_time() { return {.virtual_time = true}; }

/// Runs the coroutine that `body` returns, keeping `body` and its captures alive.
template <class F>
auto in_task(F body, const gyre::loop_options& options = {}) {
  return gyre::run(body(), options);
}

/// Polls until `condition` holds, for at most 30 s. For what no event announces.
bool eventually(const gyre::detail::unique_function<bool()>& condition);

/// Returns once all work that this thread has given to `loop` has started.
void settle(gyre::event_loop& loop);

inline auto forever() { return gyre::sleep_for(std::chrono::hours::max()); }

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

/// The message of the `Error` that `action` throws, or a text that says that it threw none.
template <class Error, class F>
std::string message_of(F action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

/// Whether awaiting throws an `Error`.
template <class Error, class A>
gyre::task<bool> throws(A awaitable) {
  try {
    co_await std::move(awaitable);
  } catch (const Error&) {
    co_return true;
  }
  co_return false;
}

/// Keeps a loop busy inside one task, from construction until `release`.
class loop_blocker {
 public:
  explicit loop_blocker(gyre::event_loop& loop);
  loop_blocker(loop_blocker&&) = delete;
  ~loop_blocker() { release(); }

  void release();

 private:
  std::shared_ptr<std::atomic<bool>> held_;
  gyre::future<> blocking_;
};

/// Collects Gyre's log for as long as it lives.
class captured_log {
 public:
  captured_log();
  captured_log(captured_log&&) = delete;
  ~captured_log();

  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::size_t count(std::string_view part) const;
  [[nodiscard]] bool has(std::string_view part) const { return count(part) != 0; }

 private:
  struct lines;
  std::unique_ptr<lines> lines_;
};

/// Counts the live copies of itself.
class tracked {
 public:
  explicit tracked(std::atomic<int>& live) noexcept : live_(&live) { ++live; }
  tracked(const tracked& other) noexcept : tracked(*other.live_) {}
  tracked& operator=(const tracked&) = delete;
  ~tracked() { --*live_; }

 private:
  std::atomic<int>* live_;
};

/// Keeps the CPU for `time`, far more exactly than a sleep.
void busy_wait(std::chrono::nanoseconds time);

/// The CPUs that the calling thread may run on.
std::vector<unsigned> allowed_cpus();

/// Process 0 is this one.
std::size_t open_descriptors(int process = 0);
std::size_t resident_bytes(int process = 0);

/// The ids of this process's threads whose names start with `prefix`.
std::vector<int> threads_named(std::string_view prefix);

/// A number from a line of /proc/PID/status, such as `Threads`.
std::size_t status_field(std::string_view name, int process = 0);

}  // namespace testing
