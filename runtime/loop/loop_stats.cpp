#include <gyre/loop/loop_stats.hpp>

#include <initializer_list>

namespace gyre {

loop_stats& loop_stats::operator+=(const loop_stats& other) noexcept {
  for (const auto count :
       {&loop_stats::tasks_run, &loop_stats::tasks_live, &loop_stats::tasks_pending, &loop_stats::timers,
        &loop_stats::operations_in_flight, &loop_stats::rings_sent, &loop_stats::rings_skipped, &loop_stats::sleeps,
        &loop_stats::stalls, &loop_stats::refusals}) {
    this->*count += other.*count;
  }
  for (const auto time : {&loop_stats::time_busy, &loop_stats::time_spinning, &loop_stats::time_idle}) {
    this->*time += other.*time;
  }
  return *this;
}

}  // namespace gyre
