// How a strand begins and runs. It has a header of its own so that the executor's inner loop can inline it.
#pragma once

#include <gyre/core/executor.hpp>
#include <gyre/core/strand.hpp>

namespace gyre::detail {

[[gnu::always_inline]] inline void strand::settle(executor& here) noexcept {
  run = &resume;
  present_.store(&here, std::memory_order_relaxed);
  here.residents_.push_back(*this);
  here.resident_count_.add();
  if (here.stopping_ && !shielded_) [[unlikely]] {
    cancel();
  }
}

[[gnu::always_inline]] inline void strand::unsettle(executor& here, executor* next) noexcept {
  unlink();
  here.resident_count_.subtract();
  if (own_name_) [[unlikely]] {
    here.announce(site());  // The name may be freed elsewhere.
  }
  present_.store(nullptr, std::memory_order_relaxed);
  destination_.store(next, std::memory_order_release);  // A canceller that reads this may use the executor.
}

// False if the strand has ended without running.
[[gnu::always_inline]] inline bool strand::prepare(executor& here) noexcept {
  const bool wanted = !cancel_requested() || begins_if_cancelled_;
  settle(here);
  if (wanted && top_ != nullptr) [[likely]] {
    return true;
  }
  return open_or_end(wanted);
}

// The trampoline. It leaves `running_` set, for whatever runs next to replace.
[[gnu::always_inline]] inline void strand::run_frames(executor& here) noexcept {
  here.announce(site(), name_);
  here.running_ = this;
  // Unless the frame sets `go_on_`, the strand may be on another thread by the time it returns.
  while (top_ != nullptr) {
    top_->handle.resume();
    if (!here.go_on_) [[likely]] {
      return;
    }
    here.go_on_ = false;
  }
  end(here, true);
}

[[gnu::always_inline]] inline void strand::go_on(executor& here) noexcept {
  if (wait_ != nullptr) {
    // The wait has ended, but the news may still be on its way, and cancellation has to beat a timeout.
    if (cancel_requested()) [[unlikely]] {
      wait_->cancel();
    }
    wait_ = nullptr;
  }
  run_frames(here);
}

[[gnu::always_inline]] inline void executor::dispatch(work& item) noexcept {
  auto* const action = item.run;
  if (action == &strand::resume) [[likely]] {
    static_cast<strand&>(item).go_on(*this);
  } else if (action == &strand::begin) {
    if (auto& line = static_cast<strand&>(item); line.prepare(*this)) line.run_frames(*this);
  } else {
    running_ = nullptr;
    action(item);
  }
}

}  // namespace gyre::detail
