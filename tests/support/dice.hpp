#pragma once

#include <chrono>
#include <cstdint>

namespace testing {

/// A seeded source of numbers that is the same with every standard library.
class dice {
 public:
  explicit dice(std::uint64_t seed) noexcept : state_(seed) {}

  // A counter, scrambled by multiplying with large odd numbers and folding the high bits down.
  std::uint64_t next() noexcept {
    std::uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
    for (int round = 0; round < 2; ++round) mixed = (mixed ^ (mixed >> 32)) * 0xd6e8feb86659fd93;
    return mixed ^ (mixed >> 32);
  }

  std::uint64_t below(std::uint64_t limit) noexcept { return next() % limit; }
  bool one_in(std::uint64_t odds) noexcept { return below(odds) == 0; }

  /// A time from zero up to `limit`.
  std::chrono::nanoseconds up_to(std::chrono::nanoseconds limit) noexcept {
    return std::chrono::nanoseconds(below(static_cast<std::uint64_t>(limit.count()) + 1));
  }

 private:
  std::uint64_t state_;
};

}  // namespace testing
