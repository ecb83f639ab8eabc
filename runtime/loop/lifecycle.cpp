#include "loop/lifecycle.hpp"

#include <gyre/base/log.hpp>
#include <gyre/detail/loop/scheduled_job.hpp>
#include <gyre/detail/task/strand.hpp>
#include "executor/inbox.hpp"
#include "loop/engine.hpp"
#include "task/task_report.hpp"

#include <fmt/format.h>

#include <map>

namespace gyre::detail {
namespace {

constexpr std::chrono::seconds patience_with_stragglers{5};

void cancel_scheduled_jobs(timer_wheel& timers) noexcept {
  list<timer> jobs;
  timers.extract([](timer& entry) { return scheduled_job::owning(entry) != nullptr; }, jobs);
  while (!jobs.empty()) scheduled_job::owning(jobs.front())->cancel_here();
}

}  // namespace

lifecycle::lifecycle(engine& loop, std::shared_ptr<loop_set> group)
    : timer(&time_is_up), loop_(loop), group_(std::move(group)) {}

void lifecycle::enlist(const std::shared_ptr<engine>& loop) {
  for_each_set([&](loop_set& set) { set.add(loop); });
}

void lifecycle::begin_draining(nanoseconds quiet_period, nanoseconds timeout,
                               std::shared_ptr<loop_set> together_with) noexcept {
  std::unique_lock lock(mutex_);
  if (loop_.tasks().state() >= loop_state::shutting_down) return;
  draining_with_ = std::move(together_with);
  quiet_period_ = quiet_period;
  give_up_at_ = after(loop_.now(), timeout);
  begin(loop_state::shutting_down, std::move(lock));
}

void lifecycle::begin_shutdown() noexcept { begin(loop_state::shutdown, std::unique_lock(mutex_)); }

void lifecycle::begin(loop_state next, std::unique_lock<std::mutex> lock) noexcept {
  const loop_state before = loop_.tasks().state();
  if (!loop_.tasks().advance(before == loop_state::not_started ? loop_state::terminated : next)) return;
  lock.unlock();
  if (before < loop_state::shutting_down) for_each_set([](loop_set& set) { set.note_shutdown_began(); });
  if (before == loop_state::not_started) return terminate();
  loop_.tasks().poke();
}

void lifecycle::add_hook(work& hook) noexcept {
  if (seen_ == loop_state::started) return hooks_.push(hook);
  loop_.tasks().push(hook);
}

void lifecycle::follow(bool worked) noexcept {
  const loop_state state = loop_.tasks().state();
  if (state == loop_state::started) [[likely]] {
    return;
  }
  if (state == loop_state::shutting_down) {
    if (worked || seen_ != state) quiet_at_ = after(loop_.now(), quiet_period_);
    quiet_ = loop_.now() >= quiet_at_;
  }
  if (state == seen_) return;

  if (std::exchange(seen_, state) == loop_state::started) {
    while (!hooks_.empty()) loop_.tasks().push(hooks_.pop());
    cancel_scheduled_jobs(loop_.timers());
  }
  if (state == loop_state::shutting_down) return loop_.timers().arm(*this, give_up_at_);

  loop_.timers().disarm(*this);
  loop_.timers().arm(*this, after(loop_.now(), patience_with_stragglers));
  strand_table::of(loop_.tasks()).cancel_all();
}

void lifecycle::time_is_up(timer& self) noexcept {
  const auto& life = static_cast<lifecycle&>(self);
  if (life.seen_ == loop_state::shutting_down) return life.draining_with_->shut_down();
  try {
    if (life.is_held()) life.log_stragglers();
  } catch (const std::bad_alloc&) {
    log("a loop is still waiting for tasks to end, and there is no memory to list them");
  }
}

void lifecycle::log_stragglers() const {
  executor& tasks = loop_.tasks();
  std::string text =
      fmt::format("loop {} shut down {} s ago, and is still waiting for these tasks to end:\n{}",
                  in_quotes(tasks.name()), patience_with_stragglers.count(), format_tasks(record_tasks(tasks)));
  std::map<std::string, std::size_t> away;
  for (const absence& each : strand_table::of(tasks).absences) {
    if (!each.line->is_on(tasks)) ++away[place_of(each.line->site())];
  }
  for (const auto& [place, count] : away) {
    text += fmt::format("{} x task on another loop that must return here, spawned at {}\n", count, place);
  }
  if (const unsigned guards = tasks.get_inbox().guards()) text += fmt::format("{} x loop_guard\n", guards);
  text.pop_back();
  log(text);
}

bool lifecycle::is_held() const noexcept {
  return strand_table::of(loop_.tasks()).any_live() || loop_.tasks().get_inbox().guards() != 0;
}

bool lifecycle::waits_only_for_quiet() const noexcept { return seen_ == loop_state::shutting_down && !is_held(); }

instant lifecycle::next_deadline() const noexcept { return waits_only_for_quiet() && !quiet_ ? quiet_at_ : never; }

void lifecycle::note_sleep(std::uint64_t sleep) noexcept {
  if (!waits_only_for_quiet() || !quiet_) return;
  for_each_set([&](loop_set& set) {
    set.report_quiet(loop_, sleep);
    set.finish_draining();
  });
}

bool lifecycle::is_ending() const noexcept { return seen_ == loop_state::shutdown && !is_held(); }

void lifecycle::end() noexcept {
  terminate();
  if (group_) group_->finish_draining();
}

void lifecycle::terminate() noexcept {
  loop_.tasks().advance(loop_state::terminated);
  for_each_set([](loop_set& set) { set.end().arrive(); });
}

}  // namespace gyre::detail
