#include "os/process_fence.hpp"

#include "os/blocking.hpp"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <chrono>

namespace gyre::detail {
namespace {

bool membarrier(int command) noexcept { return syscall(SYS_membarrier, command, 0, 0) == 0; }

// Registering is instant while the process has one thread, and takes milliseconds later.
std::atomic<bool> registered{membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED)};

}  // namespace

bool can_fence_all_threads() noexcept { return registered.load(std::memory_order_relaxed); }

void fence_all_threads() noexcept {
  if (membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) return;
  // The program has sandboxed itself since it started. No store stays in a processor's buffer for this long.
  registered.store(false, std::memory_order_relaxed);
  pause_thread(std::chrono::milliseconds(10));
}

}  // namespace gyre::detail
