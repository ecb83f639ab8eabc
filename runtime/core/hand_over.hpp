// The short ways into an executor's queues. They have a header of their own so that their few callers can inline them.
#pragma once

#include <gyre/core/executor.hpp>
#include "core/inbox.hpp"
#include "core/tracer.hpp"

namespace gyre::detail {

[[gnu::always_inline]] inline void executor::push_in_order(work& item) noexcept {
  const std::uint64_t pushed = pushed_.get() + 1;
  ready_.push(item);
  pushed_.set(pushed);
  if (!inbox_->has_news()) [[likely]] {
    pushed_before_news_ = pushed;
  }
}

[[gnu::always_inline]] inline bool executor::try_submit(work& item, const void* frame) noexcept {
  if (bounded_ || is_tracing()) [[unlikely]] {
    return false;
  }
  if (this_thread.loop != this) return inbox_->try_send_express(message::carrying(item, frame), loop_state::shutdown);
  if (inbox_->state() >= loop_state::shutdown) return false;
  push_in_order(item);
  return true;
}

}  // namespace gyre::detail
