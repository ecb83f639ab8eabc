#include <gyre/detail/task/child_wait.hpp>

#include "task/resume.hpp"

#include <new>

namespace gyre::detail {

bool child_strand::begin(void* place, frame& first, waiter who, bool already_cancelled) noexcept {
  executor& here = who.loop();
  child_strand& child = *new (place) child_strand(here, who);
  child.inherit(who.line(), who.shielded(), who.line().locals());
  child.set_first_frame(first);
  child.cancel_requested_.store(already_cancelled, std::memory_order_relaxed);
  child.present_.store(&here, std::memory_order_relaxed);

  if (strand_table::of(here).may_nest()) [[likely]] {
    const nested_run nested(here);
    if (child.run_frames(here)) {
      child.stop_running(here);
      if (child.linked()) child.unsettle(here, nullptr);  // A switch was refused.
      return true;
    }
  } else {
    here.defer(child);
  }
  if (child.is_on(here) && !child.linked()) child.settle(here);
  return false;
}

void child_strand::end(executor& here) noexcept {
  stop_running(here);
  unsettle(here, nullptr);
  has_ended_ = true;
  if (holders_.remove()) here.defer(*then_);
}

void child_strand::let_go() noexcept {
  if (holders_.remove()) parent()->loop().post(*then_);
}

// When loops shut down together, the news can come back from the child before this loop has cancelled the waiter.
bool basic_child_wait::shares_the_cancellation() const noexcept {
  return asked_to_cancel_ || this_thread.loop->state() >= loop_state::shutdown;
}

std::string basic_child_wait::describe() const { return "a child task"; }

}  // namespace gyre::detail
