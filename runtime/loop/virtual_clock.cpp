#include "loop/virtual_clock.hpp"

#include "base/shared_while_used.hpp"
#include "executor/inbox.hpp"

#include <algorithm>

namespace gyre::detail {

std::shared_ptr<virtual_clock> virtual_clock::shared() {
  return shared_while_used<virtual_clock>([] { return std::make_shared<virtual_clock>(); });
}

void virtual_clock::join(executor& loop) {
  const std::lock_guard lock(mutex_);
  members_.push_back({.loop = &loop, .sleep = 0, .deadline = never});
}

void virtual_clock::leave(const executor& loop) noexcept {
  const std::lock_guard lock(mutex_);
  std::erase_if(members_, [&](const member& each) { return each.loop == &loop; });
  jump_if_idle();
}

void virtual_clock::report_sleep(const executor& loop, std::uint64_t sleep, instant deadline) noexcept {
  const std::lock_guard lock(mutex_);
  member& self = *std::ranges::find(members_, &loop, &member::loop);
  self.sleep = sleep;
  self.deadline = deadline;
  jump_if_idle();
}

void virtual_clock::hold() noexcept {
  const std::lock_guard lock(mutex_);
  ++holds_;
}

void virtual_clock::release() noexcept {
  const std::lock_guard lock(mutex_);
  --holds_;
  jump_if_idle();
}

void virtual_clock::jump_if_idle() noexcept {
  const auto asleep = [](const member& each) { return each.loop->get_inbox().still_in_sleep(each.sleep); };
  if (holds_ != 0 || members_.empty() || !std::ranges::all_of(members_, asleep)) return;
  const member& first = *std::ranges::min_element(members_, {}, &member::deadline);
  if (first.deadline == never) return;
  now_.store(std::max(first.deadline, now_.load(std::memory_order_relaxed)), std::memory_order_relaxed);
  first.loop->get_inbox().ring_if_asleep(prompt.due);
}

}  // namespace gyre::detail
