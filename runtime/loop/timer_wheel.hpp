// A hierarchical timer wheel whose tick is one nanosecond.
//
// A deadline is read as digits of six bits. A timer sits at the level of the highest digit in which it differs from the
// wheel's time, in the slot of that digit; so the first occupied slot of the lowest occupied level holds the earliest
// timers. When that slot's earliest deadline comes, the wheel's time jumps to it and the slot's other timers move down.
// Lists keep their order as they move, so timers fire in the order of their deadlines, and ties in the order armed.
#pragma once

#include <gyre/base/clock.hpp>
#include <gyre/detail/base/counter.hpp>
#include <gyre/detail/base/list.hpp>
#include <gyre/detail/loop/timer.hpp>

#include <array>
#include <cstdint>

namespace gyre::detail {

class timer_wheel {
 public:
  void arm(timer& entry, instant deadline) noexcept;

  bool disarm(timer& entry) noexcept {
    if (!entry.linked()) return false;
    entry.unlink();
    size_.subtract();
    return true;
  }

  /// No timer is due before this. It is exact unless the earliest timer of a slot has been disarmed.
  [[nodiscard]] instant next_deadline() noexcept;

  /// Fires every timer that is due at `now`, except those that the firing arms.
  void expire(instant now) noexcept;

  /// Moves the timers for which `wanted` holds to `found`. They count as armed until they are disarmed.
  void extract(bool (*wanted)(timer&), list<timer>& found) noexcept;

  /// For any thread.
  [[nodiscard]] std::uint64_t size() const noexcept { return size_.get(); }

 private:
  static constexpr unsigned digit_bits = 6;
  static constexpr unsigned slots_per_level = 1U << digit_bits;
  static constexpr unsigned levels = 11;

  struct slot {
    list<timer> timers;
    instant earliest;
  };

  inline void place(timer& entry) noexcept;
  slot* first_slot() noexcept;

  instant time_{};
  counter size_;
  list<timer> overdue_;  ///< Armed for a time that the wheel has passed.
  bool overdue_sorted_ = true;
  std::uint32_t occupied_levels_ = 0;  ///< These bits are cleared late, by `first_slot`.
  std::array<std::uint64_t, levels> occupied_slots_{};
  std::array<std::array<slot, slots_per_level>, levels> slots_;
};

}  // namespace gyre::detail
