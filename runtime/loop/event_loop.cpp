#include <gyre/loop/event_loop.hpp>

#include <gyre/detail/base/thread_context.hpp>
#include "loop/engine.hpp"

namespace gyre {

using detail::engine;

event_loop::event_loop(const loop_options& options) : event_loop(engine::make(options)) {}

event_loop::event_loop(std::shared_ptr<engine> owned) noexcept : event_loop(*owned) {
  owned_ = std::move(owned);
  owned_->set_handle(this);
}

event_loop::event_loop(engine& borrowed) noexcept
    : work_target(borrowed.life().own_set()), executor_(&borrowed.tasks()) {}

event_loop::~event_loop() {
  if (!owned_) return;
  if (detail::this_thread.loop != nullptr) owned_->set_handle(nullptr);
  owned_->life().begin_shutdown();
  owned_->join();
}

int event_loop::io_ratio() const noexcept { return engine::of(*executor_).io_ratio(); }

driver event_loop::driver() const noexcept { return engine::of(*executor_).driver_kind(); }

}  // namespace gyre
