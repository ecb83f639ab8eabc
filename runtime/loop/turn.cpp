// What a loop does all day: I/O, timers, tasks, and when there is nothing left, a short spin and then sleep.

#include <gyre/detail/base/thread_context.hpp>
#include "base/real_time.hpp"
#include "executor/inbox.hpp"
#include "loop/engine.hpp"
#include "loop/registry.hpp"

#include <algorithm>

namespace gyre::detail {
namespace {

using namespace std::chrono_literals;

/// The clock is read between batches of tasks, and their size adapts so that a batch takes about this long.
constexpr nanoseconds batch_time = 10us;
constexpr std::size_t max_batch_size = 128;
constexpr std::size_t first_batch_size = 16;

/// However `io_ratio` is set, tasks get the first of these in a turn, and I/O waits little more than the second.
constexpr nanoseconds least_time_for_tasks = 10us;
constexpr nanoseconds most_time_for_tasks = 250us;

}  // namespace

/// Makes the calling thread this loop's, for as long as it lives.
class engine::residence {
 public:
  explicit residence(engine& loop) noexcept
      : outer_loop_(std::exchange(this_thread.loop, &loop.tasks())),
        outer_clock_(std::exchange(this_thread.virtual_now, loop.clock_ ? &loop.clock_->now() : nullptr)) {}
  residence(residence&&) = delete;
  ~residence() {
    this_thread.loop = outer_loop_;
    this_thread.virtual_now = outer_clock_;
  }

 private:
  executor* outer_loop_;
  const std::atomic<instant>* outer_clock_;
};

void engine::run() noexcept {
  const residence here(*this);
  wake_up();
  while (true) {
    take_turn();
    if (has_work()) continue;
    if (life_.is_ending()) {
      if (tasks_->get_inbox().try_close()) return close();
    } else if (!spin()) {
      sleep();
    }
  }
}

void engine::poll() noexcept {
  if (polling_) return;
  if (!is_running()) {
    driver_->poll();  // Clears a last ring, so that the handle goes quiet.
    return;
  }
  polling_ = true;
  next_poll_ = turn_for_host();
  polling_ = false;
}

instant engine::turn_for_host() noexcept {
  const residence here(*this);
  wake_up();
  // The host's own work between two polls may be a pause each time, and timers must not wait a poll for each round.
  do {
    take_turn();
  } while (catch_up_.is_holding_timers() && timers_.next_deadline() <= real_time_);
  driver_->poll();
  if (!has_work()) {
    if (!life_.is_ending()) {
      if (const auto deadline = fall_asleep()) return clock_ ? never : *deadline;
    } else if (tasks_->get_inbox().try_close()) {
      close();
      return never;
    }
  }
  planned_wake_ = real_time_ = real_now();
  activity_.enter(activity::idle, real_time_);
  driver_->ring();
  return never;
}

void engine::take_turn() noexcept {
  turns_.add();
  const instant start = real_time_;
  if (driver_->poll()) real_time_ = real_now();
  const nanoseconds share = time_for_tasks(real_time_ - start);

  expire_timers();
  const bool ran_tasks = run_tasks(real_time_ + share);
  const bool ran_calls = run_turn_end_calls();
  life_.follow(ran_tasks || ran_calls);
}

void engine::expire_timers() noexcept {
  instant until = clock_ ? now() : catch_up_.judge_until(*this, real_time_);
  if (until == instant::min()) return;
  // A timer that is still in the inbox may be due before those on the wheel, though not before the last one was sent.
  if (tasks_->get_inbox().has_messages() && timers_received_ < timers_sent_.load(std::memory_order_relaxed)) {
    until = std::min(until, timer_received_);
  }
  // What has arrived in time must not be cancelled by a timeout.
  if (timers_.next_deadline() <= until) driver_->collect_all();
  timers_.expire(until);
}

nanoseconds engine::time_for_tasks(nanoseconds time_for_io) const noexcept {
  if (time_for_io == 0ns) return least_time_for_tasks;
  const int ratio = io_ratio();
  return std::clamp(time_for_io * (100 - ratio) / ratio, least_time_for_tasks, most_time_for_tasks + 4 * time_for_io);
}

bool engine::run_tasks(instant until) noexcept {
  for (bool ran_any = false;; ran_any = true) {
    const std::size_t ran = strand::run_work_of(*tasks_, batch_size_);
    const instant start = std::exchange(real_time_, real_now());
    const bool emptied = ran < batch_size_;
    if (real_time_ - start > batch_time) {
      batch_size_ = std::max<std::size_t>(1, ran * batch_time / (real_time_ - start));
    } else {
      batch_size_ = emptied ? std::min(batch_size_, first_batch_size) : std::min(2 * batch_size_, max_batch_size);
    }
    if (emptied || real_time_ >= until) return ran_any || ran != 0;
  }
}

bool engine::run_turn_end_calls() noexcept {
  if (turn_end_calls_.empty()) return false;
  work_queue calls;  // Those that these add wait for the next turn.
  while (!turn_end_calls_.empty()) calls.push(turn_end_calls_.pop());
  while (!calls.empty()) tasks_->run_now(calls.pop());
  real_time_ = real_now();
  return true;
}

bool engine::has_work() noexcept { return tasks_->has_work() || !turn_end_calls_.empty() || driver_->has_events(); }

bool engine::spin() noexcept {
  const nanoseconds length = std::min(options_.spin, timers_.next_deadline() - real_time_);
  if (clock_ || length <= 0ns) return false;
  activity_.enter(activity::spinning, real_time_);
  inbox& mail = tasks_->get_inbox();
  const bool found_work = spinning_.spin_until(length, [&] { return mail.has_messages() || driver_->has_events(); });
  real_time_ = real_now();
  activity_.enter(activity::busy, real_time_);
  return found_work;
}

void engine::sleep() noexcept {
  const instant due = std::min(timers_.next_deadline(), life_.next_deadline());
  if (due > (clock_ ? now() : real_time_)) {
    if (const auto deadline = fall_asleep()) {
      driver_->wait(clock_ || *deadline == never ? nanoseconds::max() : std::max(*deadline - real_now(), 0ns));
    }
  }
  wake_up();
}

std::optional<instant> engine::fall_asleep() noexcept {
  const instant deadline = std::min(timers_.next_deadline(), life_.next_deadline());
  // A timer from another thread need not wake the loop before then, unless the loop has to deal with it at once.
  const bool wants_every_timer = clock_ || tasks_->state() != loop_state::started;
  const auto sleep = tasks_->get_inbox().try_sleep(wants_every_timer ? never : deadline);
  if (!sleep) return std::nullopt;
  planned_wake_ = deadline;
  activity_.enter(activity::idle, real_time_);
  life_.note_sleep(*sleep);
  if (clock_) clock_->report_sleep(*tasks_, *sleep, deadline);
  return deadline;
}

void engine::wake_up() noexcept {
  tasks_->get_inbox().wake_up();
  const instant asleep_since = std::exchange(real_time_, real_now());
  // After a sleep that ran to its deadline, there is no telling how long ago the I/O that has ended came.
  if (real_time_ < std::exchange(planned_wake_, never)) catch_up_.excuse(real_time_ - asleep_since);
  activity_.enter(activity::busy, real_time_);
  if (watched_) loop_registry::instance().note_activity();
}

}  // namespace gyre::detail
