// Finds loops that one task is holding.
//
// A thread looks at every loop several times in its threshold. A loop that is busy, and has neither taken a turn nor
// begun a task since the last look, has been held all that time. A look counts for two intervals at most, however late
// it is, so a process that was stopped and continued raises no alarm.

#include <gyre/base/log.hpp>
#include "base/real_time.hpp"
#include "loop/engine.hpp"
#include "loop/native_stack.hpp"
#include "loop/registry.hpp"
#include "task/task_names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <map>

namespace gyre::detail {
namespace {

using namespace std::chrono_literals;

constexpr int looks_per_threshold = 8;
constexpr nanoseconds shortest_interval = 500us;
constexpr nanoseconds longest_interval = 10s;

/// A loop may make this many reports in a row, and earns another each period.
constexpr int burst_of_reports = 3;
constexpr nanoseconds report_period = 10s;

class loop_watch {
 public:
  void look(engine& loop, nanoseconds elapsed) {
    const nanoseconds threshold = loop.options().stall_threshold;
    const std::uint64_t earlier = std::exchange(progress_, loop.progress());
    if (progress_ != earlier || !loop.is_busy()) {
      held_for_ = 0ns;
      report_after_ = threshold;
      return;
    }
    held_for_ += elapsed;
    if (held_for_ < report_after_) return;

    const std::string culprit = describe_running_work(loop.tasks());
    if (loop.progress() != progress_) return;  // That may be another task already.
    if (report_after_ == threshold) loop.count_stall();
    report_after_ = 4 * held_for_;
    report(loop, culprit);
  }

 private:
  void report(const engine& loop, const std::string& culprit) {
    const instant now = real_now();
    if (credit_used_until_ > now + (burst_of_reports - 1) * report_period) {
      ++unreported_;
      return;
    }
    credit_used_until_ = std::max(credit_used_until_, now) + report_period;

    std::string text = fmt::format(
        "loop {} has been held for {} ms by {}; everything else on it waits. Move blocking calls and long "
        "computations to gyre::offload",
        in_quotes(loop.options().name), held_for_ / 1ms, culprit);
    if (unreported_ != 0) text += fmt::format(" ({} earlier reports were left out)", std::exchange(unreported_, 0));
    if (loop.options().stall_backtrace) text += native_stack_of(loop.thread_id());
    log(text);
  }

  std::uint64_t progress_ = ~std::uint64_t{0};
  nanoseconds held_for_{};
  nanoseconds report_after_{};
  instant credit_used_until_{};
  std::uint64_t unreported_ = 0;
};

class watchdog {
 public:
  /// Returns how long to wait before the next look.
  nanoseconds look_at_all() {
    const instant previous = std::exchange(last_look_, real_now());
    const nanoseconds elapsed = std::min(last_look_ - previous, 2 * interval_);
    interval_ = longest_interval;
    std::map<std::uint64_t, loop_watch> still_running;
    for (const auto& each : loop_registry::instance().running()) {
      if (!each.loop->is_watched()) continue;
      interval_ = std::clamp(each.loop->options().stall_threshold / looks_per_threshold, shortest_interval, interval_);
      watches_[each.serial].look(*each.loop, elapsed);
      still_running.insert(watches_.extract(each.serial));
    }
    watches_.swap(still_running);
    return interval_;
  }

 private:
  std::map<std::uint64_t, loop_watch> watches_;
  instant last_look_ = real_now();
  nanoseconds interval_{};
};

}  // namespace

void watch_for_stalls() noexcept {
  watchdog dog;
  nanoseconds interval = longest_interval;
  do {
    try {
      interval = dog.look_at_all();
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the next look may have more luck
    }
  } while (loop_registry::instance().pause_watching(interval));
}

}  // namespace gyre::detail
