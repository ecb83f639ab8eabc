#include "driver/fault_injection.hpp"

#include "support/support.hpp"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <future>
#include <new>

namespace testing {
namespace {

thread_local const failing_heap* own_heap = nullptr;

void* try_allocate(std::size_t size,
                   std::align_val_t alignment = std::align_val_t{alignof(std::max_align_t)}) noexcept {
  if (!failing_heap::allows_allocation()) return nullptr;
  void* block = nullptr;
  return posix_memalign(&block, std::max(static_cast<std::size_t>(alignment), sizeof block), size) == 0 ? block
                                                                                                        : nullptr;
}

void* or_throw(void* block) { return block != nullptr ? block : throw std::bad_alloc(); }

int install_filter(std::initializer_list<long> calls, std::uint32_t action, unsigned flags) {
  std::vector<sock_filter> program{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
  for (const long call : calls) {
    program.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, static_cast<std::uint32_t>(call), 0, 1));
    program.push_back(BPF_STMT(BPF_RET | BPF_K, action));
  }
  program.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  const sock_fprog filter{.len = static_cast<unsigned short>(program.size()), .filter = program.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  return static_cast<int>(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter));
}

}  // namespace

void forbid(std::initializer_list<long> calls, int error) {
  REQUIRE(install_filter(calls, SECCOMP_RET_ERRNO | static_cast<std::uint32_t>(error), 0) == 0);
}

failing_calls* failing_calls::intercept(std::initializer_list<long> calls) {
  static failing_calls only;
  std::promise<int> listener;
  // Started first, so that its own calls are not intercepted.
  std::thread([given = listener.get_future()]() mutable { only.answer(given.get()); }).detach();
  const int fd = install_filter(calls, SECCOMP_RET_USER_NOTIF, SECCOMP_FILTER_FLAG_NEW_LISTENER);
  listener.set_value(fd);
  if (fd >= 0) return &only;
  skip("this kernel or sandbox does not let a process answer its own system calls");
  return nullptr;
}

void failing_calls::fail(int error, long times, long after) noexcept {
  error_ = error;
  to_pass_ = after;
  to_fail_ = times;
}

void failing_calls::answer(int listener) noexcept {
  if (listener < 0) return;
  while (true) {
    seccomp_notif call{};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0) continue;
    seccomp_notif_resp reply{.id = call.id, .val = 0, .error = 0, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    if (to_pass_-- <= 0 && to_fail_-- > 0) {
      reply.error = -error_;
      reply.flags = 0;
      ++failures_;
    }
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &reply);
  }
}

failing_heap::failing_heap(std::size_t allowed, std::function<void()> before_failing) noexcept
    : allowed_(allowed), before_failing_(std::move(before_failing)) {
  own_heap = this;
}

failing_heap::~failing_heap() { own_heap = nullptr; }

bool failing_heap::allows_allocation() noexcept {
  if (own_heap == nullptr) return true;
  if (own_heap->allowed_ > 0) {
    --own_heap->allowed_;
    return true;
  }
  own_heap->failed_ = true;
  if (own_heap->before_failing_) own_heap->before_failing_();
  return false;
}

}  // namespace testing

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
void* operator new(std::size_t size) { return testing::or_throw(testing::try_allocate(size)); }
void* operator new(std::size_t size, std::align_val_t to) { return testing::or_throw(testing::try_allocate(size, to)); }
void* operator new(std::size_t size, const std::nothrow_t&) noexcept { return testing::try_allocate(size); }
void* operator new(std::size_t size, std::align_val_t to, const std::nothrow_t&) noexcept {
  return testing::try_allocate(size, to);
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t) noexcept { std::free(block); }
void operator delete(void* block, std::align_val_t) noexcept { std::free(block); }
void operator delete(void* block, std::size_t, std::align_val_t) noexcept { std::free(block); }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

// TSan would wait a second for the threads of each process that `in_own_process` starts.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" const char* __tsan_default_options() { return "atexit_sleep_ms=0"; }
