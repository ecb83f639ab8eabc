#pragma once

#include <gyre/base/clock.hpp>

#include <chrono>

namespace gyre::detail {

/// The steady clock, also on a loop with virtual time.
inline instant real_now() noexcept { return instant(std::chrono::steady_clock::now().time_since_epoch()); }

inline std::chrono::steady_clock::time_point as_steady(instant real_time) noexcept {
  return std::chrono::steady_clock::time_point(real_time.time_since_epoch());
}

}  // namespace gyre::detail
