#include <gyre/core/strand.hpp>

#include <gyre/core/basic_wait.hpp>
#include <gyre/core/thread_context.hpp>
#include "core/resume.hpp"
#include "core/task_names.hpp"
#include "core/tracer.hpp"

#include <tuple>

namespace gyre::detail {

void strand::become_child(waiter who) noexcept {
  parent_ = &who.line();
  shielded_ = who.shielded() || parent_->shielded_;
  // A scope's children inherit from whichever strand spawns them.
  const strand* spawner = this_thread.loop == nullptr ? nullptr : this_thread.loop->running_;
  locals_ = (spawner == nullptr ? parent_ : spawner)->locals_;
}

void strand::begin_here() noexcept {
  begins_if_cancelled_ = true;
  executor& here = *origin();
  if (!here.may_nest()) return here.push(*this);

  strand* const outer = here.running_;
  ++here.nesting_;
  begin(*this);
  --here.nesting_;
  here.running_ = outer;
  if (outer != nullptr) here.announce(outer->site(), outer->name_);
}

void strand::begin(work& self) noexcept {
  auto& line = static_cast<strand&>(self);
  executor& here = *line.origin();
  const bool wanted = !line.cancel_requested() || line.begins_if_cancelled_;
  line.settle(here);
  here.announce(line.site());
  here.running_ = &line;
  try {
    if (wanted) {
      frame& first = line.open();
      line.enter(first);
      if (!line.own_name_) line.name_ = first.site.function_name();
    } else {
      line.set_cancelled();
    }
  } catch (...) {
    line.set_current_exception();
  }
  if (line.top_ == nullptr) return line.end(false);
  line.go_on(here);
}

void strand::arrive(work& self) noexcept {
  auto& line = static_cast<strand&>(self);
  executor& here = *this_thread.loop;
  line.settle(here);
  line.go_on(here);
}

void strand::come_home(work& self) noexcept {
  static_cast<strand&>(self).drop_absence();
  arrive(self);
}

void strand::resume(work& self) noexcept {
  auto& line = static_cast<strand&>(self);
  line.go_on(line.loop());
}

void strand::end(bool has_run) noexcept {
  executor& here = loop();
  close(has_run);
  here.running_ = nullptr;
  drop_name();
  locals_.reset();
  unsettle(nullptr);
  complete();
}

inline void strand::settle(executor& here) noexcept {
  run = &resume;
  present_.store(&here, std::memory_order_relaxed);
  here.residents_.push_back(*this);
  here.resident_count_.add();
  if (here.stopping_ && !shielded_) cancel();
}

inline void strand::unsettle(executor* next) noexcept {
  executor& here = loop();
  unlink();
  here.resident_count_.subtract();
  if (own_name_) here.announce(site());  // The name may be freed elsewhere.
  present_.store(nullptr, std::memory_order_relaxed);
  destination_.store(next, std::memory_order_release);  // A canceller that reads this may use the executor.
}

void strand::move_to(executor& target) {
  executor& here = loop();
  frame& mover = *top_;
  const bool first_switch = mover.home == nullptr;
  if (first_switch) {
    absences_ = new absence(*this, here, absences_);
    here.absences_.push_back(*absences_);
    mover.home = &here;
  }
  unsettle(&target);
  run = &arrive;
  try {
    target.submit(*this, prompt, mover.handle.address());
  } catch (...) {
    // A canceller that saw the other destination may have given up. With both sides sequentially consistent, it then
    // set the flag before this store, and the load makes that visible to the waits to come.
    destination_.store(&here);
    std::ignore = cancel_requested_after_fence();
    settle(here);
    if (first_switch) {
      drop_absence();
      mover.home = nullptr;
    }
    throw;
  }
}

void strand::call_on(executor& target, frame& callee) {
  enter(callee);
  try {
    move_to(target);
  } catch (...) {
    top_ = callee.caller;
    throw;
  }
}

void strand::return_home(executor& home) noexcept {
  if (&home == &loop()) {
    drop_absence();
    home.go_on_ = true;
    return;
  }
  unsettle(&home);
  run = &come_home;
  trace_hand_over(static_cast<work*>(this));
  home.post(*this, top_ == nullptr ? nullptr : top_->handle.address());
}

void strand::drop_absence() noexcept {
  absences_->unlink();
  delete std::exchange(absences_, absences_->outer);
}

void strand::on_cancel() noexcept {
  executor* here = this_thread.loop;
  if (here == nullptr || !is_on(*here) || !here->may_nest()) {
    fence_cancel_request();
    return send_cancellation();
  }
  if (wait_ == nullptr) return;
  ++here->nesting_;
  wait_->cancel();
  --here->nesting_;
}

void strand::send_cancellation() noexcept {
  retain();
  const executor* tried = nullptr;
  // A loop that takes no message has no strands, so this one has moved on, or is about to be refused there.
  for (executor* next = destination_.load(); next != nullptr && next != tried; next = destination_.load()) {
    if (next->notify(&receive_cancellation, this)) return;
    tried = next;
  }
  release();
}

void strand::receive_cancellation(void* address) noexcept {
  strand& line = **static_cast<strand**>(address);
  if (line.is_on(*this_thread.loop)) {
    if (line.wait_ != nullptr) line.wait_->cancel();
  } else if (line.destination_.load() != this_thread.loop) {
    line.send_cancellation();
  }
  line.release();
}

void strand::rename(std::string_view name) {
  auto* copy = new char[name.size() + 2]{own_name_mark};
  name.copy(copy + 1, name.size());
  drop_name();
  const spin_guard guard(task_names_lock());
  name_ = copy;
  own_name_ = true;
  loop().announce(site(), name_);
}

void strand::drop_name() noexcept {
  if (!std::exchange(own_name_, false)) return;
  const spin_guard guard(task_names_lock());
  loop().announce(site());
  delete[] std::exchange(name_, "");
}

}  // namespace gyre::detail
