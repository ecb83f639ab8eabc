#pragma once

#include <atomic>
#include <cstdint>

namespace gyre::detail {

/// A figure that one thread changes and any may read. It orders nothing, so it costs what a plain integer does.
class counter {
 public:
  [[nodiscard]] std::uint64_t get() const noexcept { return value_.load(std::memory_order_relaxed); }
  void set(std::uint64_t value) noexcept { value_.store(value, std::memory_order_relaxed); }
  [[gnu::always_inline]] void add(std::uint64_t amount = 1) noexcept { set(get() + amount); }
  [[gnu::always_inline]] void subtract(std::uint64_t amount = 1) noexcept { set(get() - amount); }

 private:
  std::atomic<std::uint64_t> value_{0};
};

}  // namespace gyre::detail
