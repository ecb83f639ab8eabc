#pragma once

#include "os/blocking.hpp"

#include <algorithm>
#include <chrono>

namespace gyre::detail {

/// Calls `attempt`, which gives 0 or an `errno`, and goes on for a tenth of a second while that is `passing`.
///
/// It is for a file or an address that has been closed, but that the kernel has yet to let go of: a ring's worker, a
/// killed process's ring and a child on its way to `exec` all hold theirs a little longer.
template <class Attempt>
int try_patiently(int passing, Attempt attempt) {
  using namespace std::chrono_literals;
  int failure = attempt();
  for (auto pause = 50us, waited = 0us; failure == passing && waited < 100ms; pause = std::min(2 * pause, 2000us)) {
    pause_thread(pause);
    waited += pause;
    failure = attempt();
  }
  return failure;
}

}  // namespace gyre::detail
