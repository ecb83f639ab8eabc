#include "loop/catch_up.hpp"

#include "loop/engine.hpp"

#include <algorithm>

namespace gyre::detail {

instant catch_up::judge_after_pause(engine& loop, instant now, nanoseconds gap) noexcept {
  instant judged = instant::min();
  later_pause_ = std::max(later_pause_, gap);
  if (is_under_way()) {
    if (loop.tasks().tasks_run() < round_ends_at_ && loop.tasks().has_work()) return judged;
    if (--rounds_left_ == 0 || now - began_ >= pause_) {
      rounds_left_ = 0;
      judged = began_;
    }
  }
  if (!is_under_way()) {
    pause_ = std::exchange(later_pause_, nanoseconds());
    if (pause_ < least_pause) return now;
    began_ = now;
    rounds_left_ = max_rounds;
  }

  loop.io().collect_all();
  const std::uint64_t pending = loop.tasks_pending();
  round_ends_at_ = loop.tasks().tasks_run() + pending;
  if (pending != 0) return judged;
  rounds_left_ = 0;
  later_pause_ = {};
  return now;
}

}  // namespace gyre::detail
