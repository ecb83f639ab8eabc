#pragma once

#include <atomic>
#include <cstdint>

namespace gyre::detail {

/// Counts the holders of an object, on any threads. Only a holder may add another.
class reference_count {
 public:
  explicit reference_count(std::uint32_t holders = 1) noexcept : holders_(holders) {}

  void add() noexcept { holders_.fetch_add(1, std::memory_order_relaxed); }

  /// True for the last holder. A sole one needs no read-modify-write.
  [[nodiscard]] bool remove() noexcept {
    // Acquire and release make what every holder did visible to the last.
    return holders_.load(std::memory_order_acquire) == 1 || holders_.fetch_sub(1, std::memory_order_acq_rel) == 1;
  }

 private:
  std::atomic<std::uint32_t> holders_;
};

}  // namespace gyre::detail
