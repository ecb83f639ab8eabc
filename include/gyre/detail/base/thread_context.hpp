#pragma once

#include <gyre/base/clock.hpp>

#include <atomic>

/// Per-thread data that is read on hot paths: this model spares a shared library the call to look it up.
#define GYRE_THREAD_LOCAL __attribute__((tls_model("initial-exec"))) constinit thread_local

/// Marks a function in a header that uses a thread-local. Inside a coroutine, clang may keep the address of one across
/// a switch of threads, so there such a function must stay a call.
#if defined(__clang__)
#define GYRE_USES_THREAD_LOCAL [[gnu::noinline]]
#else
#define GYRE_USES_THREAD_LOCAL [[gnu::always_inline]]
#endif

namespace gyre::detail {

class executor;
class executor_host;
struct offloaded_context;

/// What the current thread is doing. Headers read it only through `executor::current`.
struct thread_context {
  executor* loop = nullptr;
  const std::atomic<instant>* virtual_now = nullptr;
  const offloaded_context* offloaded = nullptr;
  executor_host* first_hosted = nullptr;  ///< The hosted loops that this thread polls.
};

extern GYRE_THREAD_LOCAL thread_context this_thread;

}  // namespace gyre::detail
