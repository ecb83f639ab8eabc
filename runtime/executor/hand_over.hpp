// The short way into an executor's queues. It has a header of its own so that its few callers can inline it.
#pragma once

#include <gyre/detail/executor/executor.hpp>
#include "executor/inbox.hpp"
#include "executor/tracer.hpp"

namespace gyre::detail {

[[gnu::always_inline]] inline bool executor::try_submit(work& item, const void* frame) noexcept {
  if (bounded_ || is_tracing()) [[unlikely]] {
    return false;
  }
  if (!is_current()) return inbox_->try_send(message::carrying(item, frame));
  if (inbox_->state() >= loop_state::shutdown || !inbox_->queue().empty()) return false;
  has_submitted_ = true;
  push(item);
  return true;
}

}  // namespace gyre::detail
