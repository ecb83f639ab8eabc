// How a strand comes to a loop and runs there. It has a header of its own so that each kind of strand can inline it.
#pragma once

#include <gyre/detail/task/strand.hpp>

namespace gyre::detail {

[[gnu::always_inline]] inline void set_running(executor& here, strand& next) noexcept {
  strand_table::of(here).running = &next;
  here.announce(next.site(), next.name());
}

/// Lives while a strand runs inside other work.
class nested_run {
 public:
  explicit nested_run(executor& here) noexcept : here_(here), outer_(strand_table::of(here).running) {
    ++strand_table::of(here).nesting;
  }
  nested_run(nested_run&&) = delete;
  [[gnu::always_inline]] ~nested_run() {
    --strand_table::of(here_).nesting;
    strand_table::of(here_).running = outer_;
    if (outer_ != nullptr) here_.announce(outer_->site(), outer_->name());
  }

 private:
  executor& here_;
  strand* outer_;
};

[[gnu::always_inline]] inline void strand::settle(executor& here) noexcept {
  strand_table& table = strand_table::of(here);
  run = &resume;
  present_.store(&here, std::memory_order_relaxed);
  table.residents.push_back(*this);
  table.resident_count.add();
  if (table.stopping && !shielded_) [[unlikely]] {
    cancel();
  }
}

[[gnu::always_inline]] inline void strand::unsettle(executor& here, executor* next) noexcept {
  if (linked()) [[likely]] {  // A child is not until it first suspends.
    unlink();
    strand_table::of(here).resident_count.subtract();
  }
  if (own_name_) [[unlikely]] {
    here.announce(site());  // The name may be freed elsewhere.
  }
  present_.store(nullptr, std::memory_order_relaxed);
  destination_.store(next, std::memory_order_release);  // A canceller that reads this may use the executor.
}

[[gnu::always_inline]] inline void strand::stop_running(executor& here) noexcept {
  strand_table::of(here).running = nullptr;
  if (own_name_) drop_name();
  if (!locals_.empty()) locals_ = {};
}

// The trampoline. True if the last frame has left; the strand then still counts as running.
[[gnu::always_inline]] inline bool strand::run_frames(executor& here) noexcept {
  strand_table& table = strand_table::of(here);
  set_running(here, *this);
  // Unless the frame sets `go_on`, the strand may be on another thread by the time it returns.
  while (top_ != nullptr) {
    top_->handle.resume();
    if (!table.go_on) {
      table.running = nullptr;
      return false;
    }
    table.go_on = false;
  }
  return true;
}

}  // namespace gyre::detail
