#include "loop/native_stack.hpp"

#include "os/blocking.hpp"
#include "os/sys.hpp"

#include <cxxabi.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <fmt/core.h>
#include <link.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <bit>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <memory>
#include <span>

namespace gyre::detail {
namespace {

/// Ignored by default, and used by next to nothing.
constexpr int probe_signal = SIGURG;

constexpr int idle = -1;
constexpr int frames_of_the_handler = 2;

std::array<void*, 48> frames;
std::atomic<int> frame_count{idle};
std::atomic<pid_t> asked_thread{0};

void record_own_stack(int /*signal*/) {
  const int interrupted_errno = errno;
  pid_t self = gettid();
  if (asked_thread.compare_exchange_strong(self, 0)) {
    frame_count = backtrace(frames.data(), frames.size());
  }
  errno = interrupted_errno;
}

/// The file and the offset that addr2line takes, and the function if it is exported.
std::string describe_frame(void* address) {
  Dl_info found{};
  link_map* module = nullptr;
  if (dladdr1(address, &found, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP) == 0) {
    return fmt::format("{}", address);
  }
  // A return address points just past its call.
  std::string line =
      fmt::format("{} {:#x}", found.dli_fname, std::bit_cast<std::uintptr_t>(address) - module->l_addr - 1);
  if (found.dli_sname == nullptr) return line;
  const std::unique_ptr<char, void (*)(void*)> readable(abi::__cxa_demangle(found.dli_sname, nullptr, nullptr, nullptr),
                                                        &std::free);
  return line + ' ' + (readable ? readable.get() : found.dli_sname);
}

}  // namespace

std::string native_stack_of(pid_t thread) {
  backtrace(frames.data(), 1);  // The first call loads a library, which a handler must not.
  struct sigaction action{};
  struct sigaction earlier{};
  action.sa_handler = &record_own_stack;
  action.sa_flags = SA_RESTART;
  sys::sigaction(probe_signal, &action, &earlier);

  frame_count = idle;
  asked_thread = thread;
  tgkill(getpid(), thread, probe_signal);
  // After 100 ms the question is taken back, unless the handler has just taken it up.
  for (int waited = 0; frame_count < 0 && (waited != 100 || asked_thread.exchange(0) == 0); ++waited) {
    pause_thread(std::chrono::milliseconds(1));
  }
  sys::sigaction(probe_signal, &earlier, nullptr);
  if (frame_count <= frames_of_the_handler) return "\n  (the thread did not give its stack)";

  std::string text;
  for (void* each : std::span(frames).first(static_cast<std::size_t>(frame_count)).subspan(frames_of_the_handler)) {
    text += "\n  " + describe_frame(each);
  }
  return text;
}

}  // namespace gyre::detail
