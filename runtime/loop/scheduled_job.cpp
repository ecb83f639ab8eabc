#include <gyre/detail/loop/scheduled_job.hpp>

#include <gyre/detail/base/thread_context.hpp>
#include "base/checks.hpp"
#include "loop/engine.hpp"

#include <algorithm>

namespace gyre::detail {

void scheduled_job::enrol(nanoseconds delay) {
  executor& loop = *origin();
  try {
    enrolled_at_ = engine::of(loop).now();
    deadline = after(enrolled_at_, delay);
    if (this_thread.loop == &loop && loop.state() == loop_state::started) return arm(loop, *this, deadline);
    // Once the job is in the inbox it may run, and whoever learns of that may destroy the loop.
    engine::of(loop).note_timer_sent();
    // Even a job that is never due has to wake a loop that is shutting down, which cancels it.
    loop.submit(*this, {.due = std::min(deadline, never - nanoseconds(1)), .counted = false}, this);
  } catch (...) {
    engine::of(loop).note_timer_refused();
    release();
    throw;
  }
}

scheduled_job* scheduled_job::owning(timer& entry) noexcept {
  return entry.fire == &become_due ? &static_cast<scheduled_job&>(entry) : nullptr;
}

void scheduled_job::arm_first(work& self) noexcept {
  auto& job = static_cast<scheduled_job&>(self);
  engine::of(*job.origin()).note_timer_received(job.enrolled_at_);
  job.arm_at(job.deadline);
}

void scheduled_job::arm_at(instant when) noexcept {
  if (cancel_requested() || origin()->state() != loop_state::started) return end_cancelled();
  arm(*origin(), *this, when);
}

void scheduled_job::become_due(timer& self) noexcept {
  auto& job = static_cast<scheduled_job&>(self);
  job.run = &run_once;
  this_thread.loop->push(job);
}

void scheduled_job::run_once(work& self) noexcept {
  auto& job = static_cast<scheduled_job&>(self);
  if (job.cancel_requested()) return job.end_cancelled();
  job.origin()->announce(job.site());
  try {
    return job.perform();
  } catch (...) {
    job.set_current_exception();
  }
  job.fail();
}

void scheduled_job::on_cancel() noexcept {
  if (this_thread.loop == origin()) return cancel_here();
  retain();
  if (!origin()->notify(&receive_cancellation, this)) release();
}

void scheduled_job::receive_cancellation(void* address) noexcept {
  scheduled_job& job = **static_cast<scheduled_job**>(address);
  if (!job.done()) job.cancel_here();
  job.release();
}

// A job that is neither armed nor running is in a queue, and looks at the request when it comes out.
void scheduled_job::cancel_here() noexcept {
  if (disarm(*origin(), *this)) return end_cancelled();
  cancel_run();
}

void scheduled_job::end_cancelled() noexcept {
  set_cancelled();
  end();
}

void scheduled_job::end() noexcept {
  drop_callable();
  complete();
}

lasting_job::lasting_job(executor& loop, std::source_location site, const timetable& times)
    : scheduled_job(loop, site), period_(times.period), rule_(times.rule) {
  if (rule_ != repeat::once) checked_positive(rule_ == repeat::with_delay ? "delay" : "period", period_);
}

void lasting_job::perform() {
  running_ = begin_run();
  if (running_ == nullptr) return after_run();
  running_->observe_undisturbed(*this);
  running_->begin_here();
}

void lasting_job::on_ended() noexcept {
  spawned_strand& ended = *std::exchange(running_, nullptr);
  const bool run_was_cancelled = ended.was_cancelled();
  bool failed = false;
  try {
    if (!run_was_cancelled) end_run(ended);
  } catch (...) {
    set_current_exception();
    failed = true;
  }
  ended.release();
  if (run_was_cancelled) return end_cancelled();
  if (failed) return fail();
  after_run();
}

void lasting_job::after_run() noexcept {
  switch (rule_) {
    case repeat::once: return end();
    case repeat::at_rate: return arm_at(after(deadline, period_));
    case repeat::with_delay: return arm_at(after(loop_clock::now(), period_));
    case repeat::at_rate_skipping: {
      const instant now = loop_clock::now();
      const instant next = after(deadline, period_);
      return arm_at(next >= now ? next : after(now - (now - deadline) % period_, period_));
    }
  }
}

void lasting_job::cancel_run() noexcept {
  if (running_ != nullptr) running_->cancel();
}

void lasting_job::fail() noexcept {
  if (rule_ != repeat::once) log_error_now("periodic task scheduled");
  end();
}

}  // namespace gyre::detail
