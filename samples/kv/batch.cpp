#include "batch.hpp"

#include <functional>

namespace kv {

// The batch travels with this task, which is on one loop at a time. So neither it nor the shards need a lock.
gyre::task<> batch::run() {
  const std::size_t home = store_.loops.this_index();
  for (std::size_t visited = 0; visited < steps_.size(); ++visited) {
    const std::size_t index = (home + visited) % steps_.size();
    if (steps_[index].empty()) continue;
    co_await gyre::switch_to(store_.loops[index]);
    shard& owner = store_.shards.local();
    for (step& part : steps_[index]) part.run(owner, part, replies_[part.reply_index]);
  }
}

step& batch::add_step(step::action what, std::string_view key) {
  return add_step_to(steps_.size() == 1 ? 0 : std::hash<std::string_view>()(key) % steps_.size(), what, key);
}

void batch::add_step_everywhere(step::action what) {
  for (std::size_t index = 0; index < steps_.size(); ++index) add_step_to(index, what, {});
}

step& batch::add_step_to(std::size_t index, step::action what, std::string_view key) {
  ++step_count_;
  return steps_[index].emplace_back(what, key, replies_.size() - 1);
}

void batch::clear() {
  const bool oversized = std::exchange(step_count_, 0) > 4 * full_size;
  const auto empty_out = [oversized](auto& list) {
    list.clear();
    if (oversized) list.shrink_to_fit();
  };
  for (auto& list : steps_) empty_out(list);
  empty_out(replies_);
}

}  // namespace kv
