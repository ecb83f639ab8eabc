// Making and recycling executors, and their states. Work goes in through hand_over.cpp, and runs in rounds.cpp.

#include <gyre/core/executor.hpp>

#include <gyre/core/strand.hpp>
#include "core/admission.hpp"
#include "core/immortal.hpp"
#include "core/inbox.hpp"

#include <limits>
#include <mutex>
#include <vector>

namespace gyre::detail {
namespace {

struct executor_store {
  std::mutex mutex;
  std::size_t made = 0;
  std::vector<executor*> unused;
};

}  // namespace

GYRE_THREAD_LOCAL thread_context this_thread;

executor::executor(std::size_t index)
    : inbox_(std::make_unique<inbox>(index)), admission_(std::make_unique<admission>()) {}

executor::~executor() = default;

std::shared_ptr<executor> executor::acquire(executor_host& host, settings chosen) {
  executor* found = nullptr;
  {
    auto& store = immortal<executor_store>();
    const std::lock_guard lock(store.mutex);
    if (store.unused.empty()) {
      store.unused.reserve(2 * store.made + 1);  // So that recycling cannot fail.
      store.unused.push_back(new executor(store.made++));
    }
    found = store.unused.back();
    store.unused.pop_back();
  }
  std::shared_ptr<executor> made(found, &recycle);
  made->self_ = made;
  made->host_ = &host;
  made->name_ = std::move(chosen.name);
  made->bounded_ = chosen.max_pending != std::numeric_limits<std::size_t>::max();
  made->stopping_ = false;
  made->tasks_run_.set(0);
  made->pushed_.set(0);
  made->popped_.set(0);
  made->pushed_before_news_ = 0;
  made->admission_->reset(*made, chosen.max_pending, chosen.wait_when_full);
  made->inbox_->reset(host);
  return made;
}

void executor::recycle(executor* used) noexcept {
  auto& store = immortal<executor_store>();
  const std::lock_guard lock(store.mutex);
  store.unused.push_back(used);
}

loop_state executor::state() const noexcept { return inbox_->state(); }

bool executor::advance(loop_state next) noexcept {
  if (!inbox_->advance(next)) return false;
  if (next >= loop_state::shutdown) admission_->wake_waiters();
  return true;
}

bool executor::owned_by_this_thread() const noexcept {
  if (this_thread.loop == this) return true;
  for (const executor_host* each = this_thread.first_hosted; each != nullptr; each = each->next_hosted) {
    if (&each->tasks() == this) return true;
  }
  return false;
}

std::uint64_t executor::refusals() const noexcept { return admission_->refusals(); }

void executor::cancel_live_strands() noexcept {
  stopping_ = true;
  for (strand& each : residents_) {
    if (!each.shielded()) each.cancel();
  }
  for (const absence& each : absences_) {
    if (!each.line->shielded()) each.line->cancel();
  }
}

}  // namespace gyre::detail
