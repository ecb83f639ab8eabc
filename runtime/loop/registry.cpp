#include "loop/registry.hpp"

#include <gyre/base/log.hpp>
#include "base/immortal.hpp"
#include "base/real_time.hpp"
#include "loop/engine.hpp"
#include "os/threads.hpp"

#include <algorithm>
#include <set>

namespace gyre::detail {

loop_registry& loop_registry::instance() { return immortal<loop_registry>(); }

void loop_registry::add(std::shared_ptr<engine> loop) {
  std::unique_lock lock(mutex_);
  std::set<unsigned> taken;
  for (const entry& each : loops_) {
    if (each.loop->options().name == loop->options().name) taken.insert(each.namesakes);
  }
  unsigned namesakes = 0;
  while (taken.contains(namesakes)) ++namesakes;
  loops_.push_back({.loop = loop, .serial = ++added_, .namesakes = namesakes});

  if (!loop->is_watched()) return;
  if (has_watcher_) return changed_.notify_one();
  try {
    start_detached_thread("gyre-watchdog", runs_code_of::gyre, &watch_for_stalls);
    has_watcher_ = true;
  } catch (const std::exception& failure) {
    lock.unlock();
    log(std::string("stalls will not be reported: ") + failure.what());
  }
}

void loop_registry::remove(const engine& loop) noexcept {
  const std::lock_guard lock(mutex_);
  std::erase_if(loops_, [&](const entry& each) { return each.loop.get() == &loop; });
  if (!any_watched(false)) changed_.notify_one();
}

std::vector<loop_registry::entry> loop_registry::running() {
  const std::lock_guard lock(mutex_);
  return loops_;
}

void loop_registry::rouse_watcher() noexcept {
  const std::lock_guard lock(mutex_);
  if (watcher_parked_.exchange(false, std::memory_order_relaxed)) changed_.notify_one();
}

bool loop_registry::any_watched(bool and_busy) const noexcept {
  return std::ranges::any_of(
      loops_, [&](const entry& each) { return each.loop->is_watched() && (!and_busy || each.loop->is_awake()); });
}

bool loop_registry::pause_watching(std::chrono::nanoseconds interval) {
  std::unique_lock lock(mutex_);
  const auto loops_changed = [&] { return added_ != seen_by_watcher_ || !any_watched(false); };
  if (!changed_.wait_until(lock, as_steady(after(real_now(), interval)), loops_changed)) {
    watcher_parked_.store(true, std::memory_order_relaxed);
    if (!any_watched(true)) {
      changed_.wait(lock, [&] { return !watcher_parked_.load(std::memory_order_relaxed) || loops_changed(); });
    }
    watcher_parked_.store(false, std::memory_order_relaxed);
  }
  seen_by_watcher_ = added_;
  return has_watcher_ = any_watched(false);
}

}  // namespace gyre::detail
