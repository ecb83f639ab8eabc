#include "loop/termination.hpp"

#include <gyre/future/promise.hpp>

#include <algorithm>

namespace gyre::detail {

class termination::state final : public promise_state {
 public:
  explicit state(std::shared_ptr<const loop_list> loops) noexcept : promise_state({}), loops_(std::move(loops)) {}

  void fulfil() noexcept {
    if (claim()) publish();
  }

  [[nodiscard]] bool unwanted() const noexcept { return done() || is_dropped(); }

  [[nodiscard]] bool outlasts(const executor& loop) const noexcept override {
    return std::ranges::any_of(*loops_, [&](const auto& each) { return each.lock().get() == &loop; });
  }

 private:
  std::shared_ptr<const loop_list> loops_;
};

void termination::expect(const executor& loop) { loops_->push_back(loop.weak_from_this()); }

void termination::arrive() noexcept {
  std::vector<std::shared_ptr<state>> waiting;
  {
    const std::lock_guard lock(mutex_);
    if (++arrived_ == loops_->size()) waiting.swap(waiting_);
  }
  for (const auto& each : waiting) each->fulfil();
}

future<> termination::make_future() {
  const std::shared_ptr<state> made(new state(loops_), [](state* last) { last->remove_copy(); });
  future<> result(made->take_future());
  const std::lock_guard lock(mutex_);
  if (arrived_ == loops_->size()) {
    made->fulfil();
    return result;
  }
  if (waiting_.size() == waiting_.capacity()) {
    std::erase_if(waiting_, [](const auto& each) { return each->unwanted(); });
    waiting_.reserve(2 * waiting_.size());
  }
  waiting_.push_back(made);
  return result;
}

}  // namespace gyre::detail
