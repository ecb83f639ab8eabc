// Keeps timers waiting while a loop catches up after a pause.
//
// A pause is a long gap between two turns that the loop did not choose: a task that blocked, or a stopped process. Many
// deadlines then pass together although what their tasks waited for came in time. Collecting that is not enough, since
// a task may have to run, or to read again, before it is done or has pushed its deadline back. So timers wait until the
// loop runs out of work. Lest a busy loop starve them, the wait also ends with the first *round* that ends once it has
// been as long as the pause, or after `max_rounds`. A round is all the work that was ready when it began.
#pragma once

#include <gyre/base/clock.hpp>

#include <cstdint>
#include <utility>

namespace gyre::detail {

class engine;

class catch_up {
 public:
  /// For every turn, with the real time. Gives the time up to which timers may fire, or `instant::min()`.
  instant judge_until(engine& loop, instant now) noexcept {
    const nanoseconds gap = now - std::exchange(last_turn_, now);
    const instant until = gap < least_pause && !is_under_way() ? now : judge_after_pause(loop, now, gap);
    is_holding_timers_ = until == instant::min();
    return until;
  }

  /// The loop has had no reason to take a turn for so long. Its first sleep began when the clock did.
  void excuse(nanoseconds slept) noexcept { last_turn_ += slept; }

  /// Whether the latest turn let none fire.
  [[nodiscard]] bool is_holding_timers() const noexcept { return is_holding_timers_; }

 private:
  static constexpr nanoseconds least_pause = std::chrono::milliseconds(10);
  static constexpr unsigned max_rounds = 64;

  [[nodiscard]] bool is_under_way() const noexcept { return rounds_left_ != 0; }
  instant judge_after_pause(engine& loop, instant now, nanoseconds gap) noexcept;

  instant last_turn_;
  instant began_;
  nanoseconds pause_{};
  nanoseconds later_pause_{};        ///< The longest pause since it began, which calls for catching up again.
  std::uint64_t round_ends_at_ = 0;  ///< In tasks run.
  unsigned rounds_left_ = 0;
  bool is_holding_timers_ = false;
};

}  // namespace gyre::detail
