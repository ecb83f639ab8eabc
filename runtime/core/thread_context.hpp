#pragma once

#include <gyre/core/clock.hpp>

#include <atomic>
#include <chrono>

/// Per-thread data that is read on hot paths: this model spares a shared library the call to look it up.
#define GYRE_THREAD_LOCAL __attribute__((tls_model("initial-exec"))) constinit thread_local

namespace gyre::detail {

class executor;
class executor_host;
struct offloaded_context;

/// What the current thread is doing. Only compiled code reads it: inside a coroutine, a compiler may keep the address
/// of a thread-local across a switch of threads.
struct thread_context {
  executor* loop = nullptr;
  const std::atomic<instant>* virtual_now = nullptr;
  const offloaded_context* offloaded = nullptr;
  executor_host* first_hosted = nullptr;  ///< The hosted loops that this thread polls.
};

inline GYRE_THREAD_LOCAL thread_context this_thread;

/// The steady clock, also on a loop with virtual time.
inline instant real_now() noexcept { return instant(std::chrono::steady_clock::now().time_since_epoch()); }

inline std::chrono::steady_clock::time_point as_steady(instant real_time) noexcept {
  return std::chrono::steady_clock::time_point(real_time.time_since_epoch());
}

}  // namespace gyre::detail
