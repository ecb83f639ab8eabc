#pragma once

#include <gyre/detail/base/spin_lock.hpp>
#include "base/real_time.hpp"

#include <algorithm>

namespace gyre::detail {

/// Decides whether a thread that is about to sleep should spin first.
///
/// A spin that sees its event saves a wake-up of many microseconds. One that does not has wasted its whole length, and
/// has delayed the event if its source needed this CPU. Shorter spins do not cure that, so the length stays and the
/// spin is left out for a number of sleeps that doubles with each miss and shrinks with each hit.
class spin_policy {
 public:
  static constexpr std::chrono::microseconds default_length{50};

  /// Spins until `happened()`, for at most `length`, if spinning has lately paid off. Says whether it happened.
  template <class Condition>
  bool spin_until(nanoseconds length, Condition happened) {
    if (length <= nanoseconds::zero()) return false;
    if (skips_left_ > 0) {
      --skips_left_;
      return false;
    }
    const instant end = after(real_now(), length);
    do {
      for (int look = 0; look < looks_per_clock_read; ++look) {
        if (happened()) {
          skips_ -= (skips_ + 7) / 8;
          return true;
        }
        cpu_relax();
      }
    } while (real_now() < end);
    skips_ = std::clamp(skips_ * 2, 1U, max_skips);
    skips_left_ = skips_;
    return false;
  }

 private:
  static constexpr unsigned max_skips = 256;
  static constexpr int looks_per_clock_read = 8;

  unsigned skips_ = 0;
  unsigned skips_left_ = 0;
};

}  // namespace gyre::detail
