#include <gyre/loop/this_loop.hpp>

#include "loop/engine.hpp"

namespace gyre {

using detail::engine;

event_loop& this_loop() { return engine::of(detail::this_executor()).handle(); }

void detail::throw_not_on_a_loop() {
  throw_misuse(
      "this_loop() and gyre::spawn need a loop, and this thread is not running one; use gyre::run, or call spawn on an "
      "event_loop");
}

bool detail::shutdown_wait::start(waiter who) noexcept {
  set_gate(engine::of(who.loop()).life().own_set()->shutdown_gate());
  return gate_wait::start(who);
}

}  // namespace gyre
