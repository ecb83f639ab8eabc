#include <gyre/loop/loop_guard.hpp>

#include <gyre/base/log.hpp>
#include "executor/inbox.hpp"

namespace gyre {

loop_guard::loop_guard(detail::executor& loop) : loop_(&loop) {
  if (loop.state() == loop_state::not_started) loop.host().start();
  if (!loop.get_inbox().add_guard()) {
    throw rejected_execution("loop " + detail::in_quotes(loop.name()) + " has terminated");
  }
}

// What other threads have sent so far has to start first.
void loop_guard::keep_order() const {
  if (loop_->is_current()) loop_->take_in_messages();
}

loop_guard::~loop_guard() {
  if (loop_->is_current()) {
    loop_->get_inbox().remove_guard();
  } else {
    loop_->notify([](void* /*nothing*/) { detail::executor::current()->get_inbox().remove_guard(); }, nullptr);
  }
}

}  // namespace gyre
