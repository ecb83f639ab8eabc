#include <gyre/detail/task/strand.hpp>

#include <gyre/detail/base/thread_context.hpp>
#include <gyre/detail/task/basic_wait.hpp>
#include "executor/hand_over.hpp"
#include "executor/rounds.hpp"
#include "executor/tracer.hpp"
#include "task/resume.hpp"
#include "task/task_names.hpp"

#include <tuple>

namespace gyre::detail {

void strand::arrive(work& self) noexcept {
  auto& line = static_cast<strand&>(self);
  executor& here = *this_thread.loop;
  line.settle(here);
  if (line.run_frames(here)) line.end(here);
}

void strand::come_home(work& self) noexcept {
  static_cast<strand&>(self).drop_absence();
  arrive(self);
}

[[gnu::always_inline]] inline void strand::go_on(executor& here) noexcept {
  if (wait_ != nullptr) {
    // The wait has ended, but the news may still be on its way, and cancellation has to beat a timeout.
    if (cancel_requested()) [[unlikely]] {
      wait_->cancel();
    }
    wait_ = nullptr;
  }
  if (run_frames(here)) [[unlikely]] {
    end(here);
  }
}

void strand::resume(work& self) noexcept {
  auto& line = static_cast<strand&>(self);
  line.go_on(line.loop());
}

std::size_t strand::run_work_of(executor& here, std::size_t most) noexcept {
  return here.run(most, [&here](work& item) __attribute__((always_inline)) {
    if (item.run != &resume) [[unlikely]] {
      return item.run(item);
    }
    static_cast<strand&>(item).go_on(here);
  });
}

// The siblings of a child wait for it across forced yields. One that seems to loop for ever has to let them begin.
void strand::note_unwinding() noexcept {
  executor& here = loop();
  if (std::exchange(last_slice_, here.slice()) != here.slice() &&
      ++slices_seen_ % executor::slices_before_siblings == 0) {
    here.queue_unwound();
  }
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
  strand_table::of(home).absences.push_back(*absences_);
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
    std::ignore = cancel_requested_.load();
    settle(here);
    throw;
  }
}

bool strand::call(frame& callee) noexcept {
  constexpr unsigned max_calls_in_place = 8;
  strand_table& table = strand_table::of(loop());
  const frame* const caller = top_;
  enter(callee);
  if (table.calls_in_place == max_calls_in_place) [[unlikely]] {
    return table.go_on = true;
  }
  ++table.calls_in_place;
  callee.handle.resume();
  --table.calls_in_place;
  if (!table.go_on || top_ != caller) return true;
  return table.go_on = false;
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
    strand_table::of(home).go_on = true;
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

void strand::cancel() noexcept {
  if (cancel_requested()) return;
  executor* here = this_thread.loop;
  if (here == nullptr || !is_on(*here) || !strand_table::of(*here).may_nest()) {
    cancel_requested_.exchange(true);  // Before the destination is read; see `submit_or_stay`.
    return send_cancellation();
  }
  cancel_requested_.store(true, std::memory_order_relaxed);
  if (wait_ == nullptr) return;
  ++strand_table::of(*here).nesting;
  wait_->cancel();
  --strand_table::of(*here).nesting;
}

void strand::send_cancellation() noexcept {
  hold();
  const executor* tried = nullptr;
  // A loop that takes no message has no strands, so this one has moved on, or is about to be refused there.
  for (executor* next = destination_.load(); next != nullptr && next != tried; next = destination_.load()) {
    if (next->notify(&receive_cancellation, this)) return;
    tried = next;
  }
  let_go();
}

void strand::receive_cancellation(void* address) noexcept {
  strand& line = **static_cast<strand**>(address);
  if (line.is_on(*this_thread.loop)) {
    if (line.wait_ != nullptr) line.wait_->cancel();
  } else if (line.destination_.load() != this_thread.loop) {
    line.send_cancellation();
  }
  line.let_go();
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
