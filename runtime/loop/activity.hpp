#pragma once

#include <gyre/base/clock.hpp>
#include <gyre/detail/base/spin_lock.hpp>
#include <gyre/loop/loop_stats.hpp>
#include "base/real_time.hpp"

#include <array>
#include <cstdint>
#include <utility>

namespace gyre::detail {

/// Where a loop's real time has gone. The loop writes it, and any thread may read it.
class activity {
 public:
  enum phase : std::uint8_t { busy, spinning, idle, stopped };

  void enter(phase next, instant now) noexcept {
    const spin_guard guard(lock_);
    book_until(now);
    phase_ = next;
    if (next == idle) ++sleeps_;
  }

  [[nodiscard]] phase current() noexcept {
    const spin_guard guard(lock_);
    return phase_;
  }

  void read_into(loop_stats& stats) noexcept {
    const instant now = real_now();
    const spin_guard guard(lock_);
    book_until(now);
    stats.time_busy = spent_[busy];
    stats.time_spinning = spent_[spinning];
    stats.time_idle = spent_[idle];
    stats.sleeps = sleeps_;
  }

 private:
  void book_until(instant now) noexcept {
    if (now > booked_until_) spent_[phase_] += now - std::exchange(booked_until_, now);
  }

  spin_lock lock_;
  phase phase_ = stopped;
  instant booked_until_{};
  std::array<nanoseconds, 4> spent_{};
  std::uint64_t sleeps_ = 0;
};

}  // namespace gyre::detail
