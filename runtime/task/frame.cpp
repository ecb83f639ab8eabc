// A frame's destructors destroy the frames that it owns, and those may refer to its locals, so the recursion has to
// keep its order. It therefore goes on as it is, and moves to a new stack whenever it has become deep.

#include <gyre/detail/task/frame.hpp>

#include <sys/mman.h>
#include <ucontext.h>

extern "C" {  // Null unless TSan is there, which has to be told.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
[[gnu::weak]] void* __tsan_get_current_fiber();
[[gnu::weak]] void* __tsan_create_fiber(unsigned flags);
[[gnu::weak]] void __tsan_switch_to_fiber(void* fiber, unsigned flags);
[[gnu::weak]] void __tsan_destroy_fiber(void* fiber);
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
}

namespace gyre::detail {
namespace {

constexpr std::size_t levels_on_own_stack = 128;
constexpr std::size_t levels_on_new_stack = 2048;
constexpr std::size_t new_stack_size = std::size_t{16} << 20;  // Only what is used takes memory.
constexpr std::size_t guard_size = std::size_t{64} << 10;

GYRE_THREAD_LOCAL std::size_t destruction_depth = 0;
GYRE_THREAD_LOCAL std::coroutine_handle<> next_to_destroy;

[[gnu::noinline]] void destroy_on_new_stack(std::coroutine_handle<> frame) noexcept {
  void* const stack = mmap(nullptr, new_stack_size, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED) return frame.destroy();  // NOLINT(performance-no-int-to-ptr)
  mprotect(stack, guard_size, PROT_NONE);

  ucontext_t caller{};
  ucontext_t callee{};
  getcontext(&callee);
  callee.uc_stack = {.ss_sp = stack, .ss_flags = 0, .ss_size = new_stack_size};
  callee.uc_link = &caller;
  next_to_destroy = frame;
  makecontext(&callee, [] { next_to_destroy.destroy(); }, 0);

  if (__tsan_create_fiber == nullptr) {
    swapcontext(&caller, &callee);
  } else {
    void* const outer = __tsan_get_current_fiber();
    void* const inner = __tsan_create_fiber(0);
    __tsan_switch_to_fiber(inner, 0);
    swapcontext(&caller, &callee);
    __tsan_switch_to_fiber(outer, 0);
    __tsan_destroy_fiber(inner);
  }
  munmap(stack, new_stack_size);
}

}  // namespace

void destroy_chain(std::coroutine_handle<> first) noexcept {
  if (++destruction_depth % levels_on_new_stack == levels_on_own_stack) [[unlikely]] {
    destroy_on_new_stack(first);
  } else {
    first.destroy();
  }
  --destruction_depth;
}

}  // namespace gyre::detail
