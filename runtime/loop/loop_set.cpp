#include "loop/loop_set.hpp"

#include "executor/inbox.hpp"
#include "loop/engine.hpp"

#include <algorithm>

namespace gyre::detail {

void loop_set::add(const std::shared_ptr<engine>& loop) {
  members_.push_back({.loop = loop});
  end_.expect(loop->tasks());
}

void loop_set::drain(nanoseconds quiet_period, nanoseconds timeout) {
  if (shutdown_gate_->is_open()) return;
  {
    const std::lock_guard lock(mutex_);
    if (std::exchange(draining_, true)) return;
  }
  bool any_running = false;
  for_each([&](engine& loop) { any_running = any_running || loop.is_running(); });
  for_each([&](engine& loop) {
    try {
      if (any_running) loop.start();   // The others' tasks may yet need this one.
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it terminates, and whoever needs it is refused
    }
    loop.life().begin_draining(quiet_period, timeout, shared_from_this());
  });
  finish_draining();  // The last of them may be one that could not start.
}

void loop_set::shut_down() const noexcept {
  for_each([](engine& loop) { loop.life().begin_shutdown(); });
}

void loop_set::note_shutdown_began() noexcept {
  if (++shutting_down_ == members_.size()) shutdown_gate_->open();
}

void loop_set::report_quiet(const engine& loop, std::uint64_t sleep) noexcept {
  const std::lock_guard lock(mutex_);
  members_[members_.size() == 1 ? 0 : loop.index_in_group()].quiet_in_sleep = sleep;
}

void loop_set::finish_draining() noexcept {
  const auto quiet = [](const member& each) {
    const auto loop = each.loop.lock();
    return !loop || loop->tasks().state() == loop_state::terminated ||
           loop->tasks().get_inbox().still_in_sleep(each.quiet_in_sleep);
  };
  {
    const std::lock_guard lock(mutex_);
    if (!draining_ || !std::ranges::all_of(members_, quiet)) return;
  }
  shut_down();
}

}  // namespace gyre::detail
