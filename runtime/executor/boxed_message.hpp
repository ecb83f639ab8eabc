#pragma once

#include <gyre/base/log.hpp>
#include <gyre/detail/executor/executor.hpp>
#include <gyre/detail/memory/pool.hpp>
#include "executor/admission.hpp"
#include "executor/message_queue.hpp"

#include <exception>
#include <memory>

namespace gyre::detail {

/// Runs what a message carries.
[[gnu::always_inline]] inline void open_message(executor& loop, message& sent) noexcept {
  if (sent.function == nullptr) return sent.item().run(sent.item());
  loop.announce(sent.site);
  try {
    sent.function(sent.bytes.data());
  } catch (...) {
    log_failure("callable submitted", sent.site, std::current_exception());
  }
}

/// A message as work: for the ready queue, or to give back its place in a bounded queue when it starts.
struct boxed_message : work, pooled {
  boxed_message(const message& contents, admission* places) noexcept : work(&open), sent(contents), place_in(places) {}

  static void open(work& item) noexcept {
    const std::unique_ptr<boxed_message> self(static_cast<boxed_message*>(&item));
    if (self->place_in != nullptr) self->place_in->give_place_back();
    open_message(*this_thread.loop, self->sent);
  }

  message sent;
  admission* place_in;
};

}  // namespace gyre::detail
