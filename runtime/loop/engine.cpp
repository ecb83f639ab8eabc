// Making, starting and ending a loop. Its turn is in turn.cpp.

#include "loop/engine.hpp"

#include "base/held_log.hpp"
#include "base/real_time.hpp"
#include "executor/inbox.hpp"
#include "loop/options.hpp"
#include "loop/registry.hpp"
#include "os/blocking.hpp"
#include "os/threads.hpp"

#include <unistd.h>

#include <algorithm>
#include <future>

namespace gyre::detail {
namespace {

/// How long `exit` lets a loop's tasks unwind, if one of them may be waiting for its caller.
constexpr std::chrono::milliseconds patience_at_exit{250};

}  // namespace

std::shared_ptr<engine> engine::make(const loop_options& options, const membership& place) {
  check(options);
  auto made = std::make_shared<engine>(options, place);
  made->life_.enlist(made);
  return made;
}

engine::engine(const loop_options& options, const membership& place)
    : options_(options),
      index_(place.index),
      tasks_(executor_with_strands::acquire(*this, {.name = options.name,
                                                    .max_pending = options.max_pending_tasks,
                                                    .wait_when_full = options.when_full == when_full::wait})),
      clock_(options.virtual_time ? virtual_clock::shared() : nullptr),
      life_(*this, place.group),
      stand_in_(*this),
      io_ratio_(options.io_ratio),
      driver_kind_(options.driver),
      watched_(options.stall_threshold > nanoseconds::zero() && options.driver != driver::blocking_queue) {}

engine::~engine() = default;

void engine::start() {
  held_log notices;  // A sink may give work to this very loop.
  const std::lock_guard lock(life_.transition_mutex());
  if (tasks_->state() != loop_state::not_started) return;

  // A ring belongs to the thread that makes it, so the new thread does, and this one waits to hear how that went.
  // The promise outlives its future even if no thread starts, because breaking it would allocate in a destructor.
  const auto opened = std::make_shared<std::promise<std::exception_ptr>>();
  auto news = opened->get_future();
  std::thread started = start_thread(options_.name, [self = shared_from_this(), opened, &notices] {
    self->cpus_.apply();
    const auto pinned = self->pin();
    try {
      const held_log::diversion diverted(notices);
      self->open(home::own_thread);
    } catch (...) {
      return opened->set_value(std::current_exception());
    }
    opened->set_value(nullptr);
    self->run();
  });
  if (const std::exception_ptr failure = news.get()) {
    started.join();
    std::rethrow_exception(failure);
  }
  thread_ = std::move(started);
}

std::optional<cpu_pin> engine::pin() const {
  if (!options_.pin_to_cpu) return std::nullopt;
  return std::optional<cpu_pin>(std::in_place, cpus_.only_member(index_));
}

void engine::open(home place) {
  watch_for_exit();
  const bool hosted = place == home::host;
  auto made = make_driver({.kind = options_.driver,
                           .ring_entries = options_.ring_entries,
                           .hosted = hosted,
                           .in_flight = operations_in_flight_,
                           .borrows_thread = place != home::own_thread});
  thread_id_ = gettid();
  try {
    loop_registry::instance().add(shared_from_this());
    if (clock_) clock_->join(*tasks_);
  } catch (...) {
    loop_registry::instance().remove(*this);
    throw;
  }
  driver_ = std::move(made);
  driver_kind_.store(driver_->kind(), std::memory_order_relaxed);
  hosted_ = hosted;
  tasks_->advance(loop_state::started);
}

void engine::close() noexcept {
  if (!hosted_) close_driver();  // A host is still watching the descriptor.
  activity_.enter(activity::stopped, real_now());
  loop_registry::instance().remove(*this);
  life_.end();
  if (clock_) clock_->leave(*tasks_);
}

void engine::join() noexcept {
  std::unique_lock lock(life_.transition_mutex());
  std::thread own = std::move(thread_);
  lock.unlock();
  if (!own.joinable()) return;
  if (executor::current() != nullptr || own.get_id() == std::this_thread::get_id()) return own.detach();
  if (is_exiting_from_work()) {
    static const instant give_up_at = real_now() + patience_at_exit;
    while (is_running() && real_now() < give_up_at) pause_thread(std::chrono::milliseconds(1));
    return own.detach();
  }
  poll_hosted_loops_until([this] { return !is_running(); });
  own.join();
}

// Most waits end too soon for it to come to polling.
void poll_hosted_loops_until(const std::function<bool()>& done) noexcept {
  for (int waits = 0; this_thread.first_hosted != nullptr && !done(); waits = std::min(waits + 1, 51)) {
    pause_thread(std::chrono::microseconds(200));
    for (executor_host* each = this_thread.first_hosted; each != nullptr && waits > 50; each = each->next_hosted) {
      engine::of(each->tasks()).poll();
    }
  }
}

std::uint64_t engine::tasks_pending() const noexcept {
  return tasks_->tasks_ready() + tasks_->get_inbox().count().waiting;
}

bool engine::is_running() const noexcept {
  const loop_state state = tasks_->state();
  return state != loop_state::not_started && state != loop_state::terminated;
}

loop_stats engine::stats() noexcept {
  const inbox::totals mail = tasks_->get_inbox().count();
  loop_stats stats{.tasks_run = tasks_->tasks_run(),
                   .tasks_live = strand_table::of(*tasks_).resident_count.get(),
                   .tasks_pending = tasks_pending(),
                   .timers = timers_.size(),
                   .operations_in_flight = operations_in_flight_.get(),
                   .rings_sent = mail.rings,
                   .rings_skipped = mail.received - std::min(mail.rings, mail.received),
                   .stalls = stalls_.get(),
                   .refusals = tasks_->refusals()};
  activity_.read_into(stats);
  return stats;
}

}  // namespace gyre::detail
