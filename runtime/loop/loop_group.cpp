#include <gyre/loop/loop_group.hpp>

#include <gyre/detail/base/thread_context.hpp>
#include "base/checks.hpp"
#include "loop/engine.hpp"
#include "os/cpus.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <stdexcept>

namespace gyre {

using detail::engine;

std::size_t usable_cpus() {
  const std::size_t allowed = std::max<std::size_t>(detail::cpu_set::of_this_thread().size(), 1);
  return std::min({allowed, detail::cgroup_cpu_quota().value_or(allowed), loop_group::max_size});
}

loop_group::loop_group(std::size_t size, const loop_options& options)
    : work_target(std::make_shared<detail::loop_set>()) {
  detail::check_range("the size of a loop_group", static_cast<long long>(size), 1, max_size);
  std::vector<std::shared_ptr<engine>> engines;
  for (loop_options own = options; engines.size() < size;) {
    own.name = fmt::format("{}-{}", options.name, engines.size());
    engines.push_back(engine::make(own, {.group = loops(), .index = engines.size()}));
  }
  // Loops cannot be moved, and no container makes such elements side by side from different arguments.
  members_ = {std::allocator<event_loop>().allocate(size), size};
  for (std::size_t index = 0; index < size; ++index) std::construct_at(&members_[index], std::move(engines[index]));
}

loop_group::~loop_group() {
  loops()->shut_down();
  // Tasks may use any of the loops until all have ended.
  loops()->for_each([](engine& loop) { loop.join(); });
  std::ranges::destroy(members_);
  std::allocator<event_loop>().deallocate(members_.data(), members_.size());
}

event_loop& loop_group::operator[](std::size_t index) const {
  if (index < size()) return members_[index];
  throw std::out_of_range(fmt::format("loop {} of a group; the index must be between 0 and {}", index, size() - 1));
}

bool loop_group::in_event_loop() const noexcept {
  const detail::executor* here = detail::this_thread.loop;
  if (here == nullptr) return false;
  const std::size_t index = engine::of(*here).index_in_group();
  return index < size() && members_[index].in_event_loop();
}

std::size_t loop_group::this_index() const {
  if (!in_event_loop()) detail::throw_misuse("the caller is not on one of this group's loops; switch_to one first");
  return engine::of(*detail::this_thread.loop).index_in_group();
}

}  // namespace gyre
