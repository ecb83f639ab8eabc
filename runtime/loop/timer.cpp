#include <gyre/detail/loop/timer.hpp>

#include <gyre/loop/sleep.hpp>
#include "loop/engine.hpp"

#include <fmt/core.h>

namespace gyre::detail {

void arm(executor& loop, timer& entry, instant deadline) noexcept { engine::of(loop).timers().arm(entry, deadline); }

bool disarm(executor& loop, timer& entry) noexcept { return engine::of(loop).timers().disarm(entry); }

std::string describe_deadline(instant deadline) {
  if (deadline == never) return "never";
  const instant now = loop_clock::now();
  return fmt::format("in {:.3f} s", std::chrono::duration<double>(std::max(deadline, now) - now).count());
}

bool sleep_wait::start(waiter who) noexcept {
  const instant now = loop_clock::now();
  const instant due = limit_.deadline_from(now);
  if (due <= now) return true;
  park(who);
  arm(loop(), *this, due);
  return false;
}

void sleep_wait::cancel() noexcept {
  if (!linked()) return;
  disarm(loop(), *this);
  finish_cancelled();
}

std::string sleep_wait::describe() const { return "a timer, due " + describe_deadline(deadline); }

void sleep_wait::wake(timer& self) noexcept { static_cast<sleep_wait&>(self).finish(); }

}  // namespace gyre::detail
