#include <gyre/core/strand.hpp>

#include <gyre/core/basic_wait.hpp>
#include <gyre/core/thread_context.hpp>
#include "core/hand_over.hpp"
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
  if (line.prepare(here)) line.run_frames(here);
}

bool strand::open_or_end(bool wanted) noexcept {
  executor& here = loop();
  here.announce(site());
  here.running_ = this;
  try {
    if (wanted) {
      open();
      return true;
    }
    set_cancelled();
  } catch (...) {
    set_current_exception();
  }
  top_ = nullptr;
  end(here, false);
  return false;
}

void strand::arrive(work& self) noexcept {
  auto& line = static_cast<strand&>(self);
  executor& here = *this_thread.loop;
  line.settle(here);
  line.run_frames(here);
}

void strand::come_home(work& self) noexcept {
  static_cast<strand&>(self).drop_absence();
  arrive(self);
}

void strand::resume(work& self) noexcept {
  auto& line = static_cast<strand&>(self);
  line.go_on(line.loop());
}

void strand::end(executor& here, bool has_run) noexcept {
  close(has_run);
  here.running_ = nullptr;
  if (own_name_ || !locals_.empty()) [[unlikely]] {
    drop_name_and_locals();
  }
  unsettle(here, nullptr);
  complete();
}

[[gnu::noinline]] void strand::drop_name_and_locals() noexcept {
  if (own_name_) drop_name();
  locals_ = {};
}

// NOLINTBEGIN(misc-no-recursion): `leave_home` calls back once
void strand::move_to(executor& target) {
  executor& here = loop();
  const frame& mover = *top_;
  if (mover.home == nullptr) return leave_home(here, target);
  unsettle(here, &target);
  run = &arrive;
  if (!target.try_submit(*this, mover.handle.address())) submit_or_stay(here, target);
}

[[gnu::noinline]] void strand::leave_home(executor& home, executor& target) {
  frame& mover = *top_;
  absences_ = new absence(*this, home, absences_);
  home.absences_.push_back(*absences_);
  mover.home = &home;
  try {
    move_to(target);
  } catch (...) {
    drop_absence();
    mover.home = nullptr;
    throw;
  }
}

// NOLINTEND(misc-no-recursion)

[[gnu::noinline]] void strand::submit_or_stay(executor& here, executor& target) {
  try {
    target.submit(*this, prompt, top_->handle.address());
  } catch (...) {
    // A canceller that saw the other destination may have given up. With both sides sequentially consistent, it then
    // set the flag before this store, and the load makes that visible to the waits to come.
    destination_.store(&here);
    std::ignore = cancel_requested_after_fence();
    settle(here);
    throw;
  }
}

bool strand::call(frame& callee) noexcept {
  executor& here = loop();
  const frame* const caller = top_;
  enter(callee);
  if (here.calls_in_place_ == executor::max_calls_in_place) [[unlikely]] {
    return here.go_on_ = true;
  }
  ++here.calls_in_place_;
  callee.handle.resume();
  --here.calls_in_place_;
  if (!here.go_on_ || top_ != caller) return true;
  return here.go_on_ = false;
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
  unsettle(loop(), &home);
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
  if (own_name_) drop_name();
  const spin_guard guard(task_names_lock());
  name_ = copy;
  own_name_ = true;
  loop().announce(site(), name_);
}

void strand::drop_name() noexcept {
  own_name_ = false;
  const spin_guard guard(task_names_lock());
  loop().announce(site());
  delete[] std::exchange(name_, "");
}

}  // namespace gyre::detail
