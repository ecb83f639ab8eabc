// An executor's states. Work goes in through hand_over.cpp, and runs in rounds.hpp.

#include <gyre/detail/executor/executor.hpp>

#include "executor/admission.hpp"
#include "executor/inbox.hpp"

#include <limits>

namespace gyre::detail {

executor::executor() : inbox_(std::make_unique<inbox>()), admission_(std::make_unique<admission>()) {}

executor::~executor() = default;

void executor::reset(const std::shared_ptr<executor>& self, executor_host& host, settings chosen) noexcept {
  self_ = self;
  host_ = &host;
  name_ = std::move(chosen.name);
  bounded_ = chosen.max_pending != std::numeric_limits<std::size_t>::max();
  for (counter* each : {&tasks_run_, &pushed_, &popped_}) each->set(0);
  admission_->reset(*this, chosen.max_pending, chosen.wait_when_full);
  inbox_->reset(host);
}

loop_state executor::state() const noexcept { return inbox_->state(); }

bool executor::advance(loop_state next) noexcept {
  if (!inbox_->advance(next)) return false;
  if (next >= loop_state::shutdown) admission_->wake_waiters();
  return true;
}

bool executor::owned_by_this_thread() const noexcept {
  if (is_current()) return true;
  for (const executor_host* each = this_thread.first_hosted; each != nullptr; each = each->next_hosted) {
    if (&each->tasks() == this) return true;
  }
  return false;
}

std::uint64_t executor::refusals() const noexcept { return admission_->refusals(); }

}  // namespace gyre::detail
