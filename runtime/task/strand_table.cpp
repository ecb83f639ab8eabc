#include <gyre/detail/task/strand.hpp>

#include "base/immortal.hpp"

#include <mutex>
#include <vector>

namespace gyre::detail {
namespace {

struct executor_store {
  std::mutex mutex;
  std::size_t made = 0;
  std::vector<executor*> unused;
};

void recycle(executor* used) noexcept {
  strand_table::of(*used).stopping = false;
  auto& store = immortal<executor_store>();
  const std::lock_guard lock(store.mutex);
  store.unused.push_back(used);
}

}  // namespace

std::shared_ptr<executor> executor_with_strands::acquire(executor_host& host, settings chosen) {
  auto& store = immortal<executor_store>();
  std::unique_lock lock(store.mutex);
  if (store.unused.empty()) {
    store.unused.reserve(2 * ++store.made);  // So that recycling cannot fail.
    store.unused.push_back(new executor_with_strands);
  }
  executor* const found = store.unused.back();
  store.unused.pop_back();
  lock.unlock();
  std::shared_ptr<executor> made(found, &recycle);
  made->reset(made, host, std::move(chosen));
  return made;
}

void strand_table::cancel_all() noexcept {
  stopping = true;
  for (strand& each : residents) {
    if (!each.shielded()) each.cancel();
  }
  for (const absence& each : absences) {
    if (!each.line->shielded()) each.line->cancel();
  }
}

strand* running_strand() noexcept {
  return this_thread.loop == nullptr ? nullptr : strand_table::of(*this_thread.loop).running;
}

}  // namespace gyre::detail
