#pragma once

#include <bit>
#include <cstdint>

namespace gyre::detail {

/// Starts taking a cache line away from other cores, so that a write to it soon after need not wait.
inline void prefetch_for_writing(std::uintptr_t address) noexcept {
#if defined(__x86_64__)
  // Without a -march option the builtin only asks for a shared copy, and the write costs a second trip.
  asm("prefetchw (%0)" : : "r"(address));
#else
  __builtin_prefetch(std::bit_cast<const void*>(address), 1);
#endif
}

[[gnu::always_inline]] inline void prefetch_for_writing(std::uintptr_t start, std::uintptr_t size) noexcept {
  for (std::uintptr_t offset = 0; offset < size; offset += 64) prefetch_for_writing(start + offset);
  prefetch_for_writing(start + size - 1);
}

inline void prefetch_for_writing(const void* address) noexcept {
  prefetch_for_writing(std::bit_cast<std::uintptr_t>(address));
}

}  // namespace gyre::detail
