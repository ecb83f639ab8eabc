// The trampoline. It has a header of its own so that the executor's inner loop can inline it.
#pragma once

#include <gyre/core/executor.hpp>
#include <gyre/core/strand.hpp>

namespace gyre::detail {

// It leaves `running_` set, for whatever runs next to replace.
inline void strand::go_on(executor& here) noexcept {
  if (wait_ != nullptr) {
    // The wait has ended, but the news may still be on its way, and cancellation has to beat a timeout.
    if (cancel_requested()) wait_->cancel();
    wait_ = nullptr;
  }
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
  end(true);
}

inline void executor::dispatch(work& item) noexcept {
  if (item.run == &strand::resume) return static_cast<strand&>(item).go_on(*this);
  running_ = nullptr;
  item.run(item);
}

}  // namespace gyre::detail
