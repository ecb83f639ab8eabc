#include <gyre/detail/future/spawned_strand.hpp>

#include "task/resume.hpp"

namespace gyre::detail {

// A scope's children inherit the values of whichever strand spawns them.
void spawned_strand::become_child(waiter who) noexcept {
  strand* const spawner = running_strand();
  inherit(who.line(), who.shielded(), (spawner == nullptr ? who.line() : *spawner).locals());
}

void spawned_strand::begin_here() noexcept {
  begins_if_cancelled_ = true;
  executor& here = *origin();
  if (!strand_table::of(here).may_nest()) return here.defer(*this);
  const nested_run nested(here);
  begin(*this);
}

void spawned_strand::begin(work& self) noexcept {
  auto& line = static_cast<spawned_strand&>(self);
  executor& here = *line.origin();
  const bool wanted = !line.future_state::cancel_requested() || line.begins_if_cancelled_;
  line.settle(here);
  if ((!wanted || line.top() == nullptr) && !line.open_or_end(here, wanted)) return;
  if (line.run_frames(here)) line.conclude(here, true);
}

[[gnu::noinline]] bool spawned_strand::open_or_end(executor& here, bool wanted) noexcept {
  set_running(here, *this);
  try {
    if (wanted) {
      open();
      return true;
    }
    set_cancelled();
  } catch (...) {
    set_current_exception();
  }
  conclude(here, false);
  return false;
}

void spawned_strand::conclude(executor& here, bool has_run) noexcept {
  close(has_run);
  stop_running(here);
  unsettle(here, nullptr);
  complete();
}

}  // namespace gyre::detail
