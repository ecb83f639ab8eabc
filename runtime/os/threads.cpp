#include "os/threads.hpp"

#include <gyre/base/errors.hpp>
#include <gyre/base/log.hpp>
#include <gyre/detail/base/thread_context.hpp>

#include "os/cpus.hpp"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include <csignal>
#include <system_error>

namespace gyre::detail {
namespace {

constinit thread_local bool exiting_from_work = false;

/// Threads, signal handlers and the destructors of pthread keys all outlast the last loop, so a library that contains
/// Gyre must not be unloaded. This cannot wait for the first thread: a plugin's constructor may start that and wait for
/// it, while holding the lock that `dlopen` takes.
[[gnu::constructor]] void stay_loaded() noexcept {
  Dl_info found{};
  link_map* module = nullptr;
  if (dladdr1(reinterpret_cast<void*>(&stay_loaded), &found, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP) != 0 &&
      *module->l_name != '\0') {
    dlopen(module->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  }
}

/// On a thread that blocks all signals: the mask that it was started with, which is the one to pass on.
constinit thread_local const sigset_t* mask_to_pass_on = nullptr;

void block_all_signals(sigset_t& before) noexcept {
  sigset_t all{};
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  mask_to_pass_on = &before;
}

/// Linux keeps 15 bytes. A long name loses its middle, because the end tells the loops of a group apart.
std::string shortened(const std::string& name) {
  constexpr std::size_t limit = 15;
  constexpr std::size_t kept_of_end = 4;
  if (name.size() <= limit) return name;
  return name.substr(0, limit - kept_of_end) + name.substr(name.size() - kept_of_end);
}

}  // namespace

std::thread start_thread(const std::string& name, unique_function<void()> body) {
  const auto mask = mask_to_pass_on != nullptr ? std::optional(*mask_to_pass_on) : std::nullopt;
  try {
    return std::thread([name = shortened(name), mask, body = std::move(body)] {
      pthread_setname_np(pthread_self(), name.c_str());
      if (mask) pthread_sigmask(SIG_SETMASK, &*mask, nullptr);
      watch_for_exit();
      body();
    });
  } catch (const std::system_error& error) {
    throw_system_error(error.code(), "cannot start the thread " + in_quotes(name),
                       "raise the limit on threads (ulimit -u, or the cgroup's pids.max) or on memory (ulimit -v)");
  }
}

void start_detached_thread(const std::string& name, runs_code_of whom, unique_function<void()> body) {
  start_thread(name, [whom, body = std::move(body), mask = sigset_t()]() mutable {
    if (whom == runs_code_of::gyre) block_all_signals(mask);
    cpu_set::of_process().apply();
    body();
  }).detach();
}

// `exit` destroys the calling thread's `thread_local`s before any static.
void watch_for_exit() noexcept {
  struct watch {
    ~watch() { exiting_from_work = this_thread.loop != nullptr || this_thread.offloaded != nullptr; }
  };
  static thread_local const watch own;
}

bool is_exiting_from_work() noexcept { return exiting_from_work; }

}  // namespace gyre::detail
