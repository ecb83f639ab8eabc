// In what order an executor runs its work. It is a header so that the layer above can have its strands run inline.
#pragma once

#include <gyre/detail/executor/executor.hpp>
#include "base/real_time.hpp"
#include "executor/boxed_message.hpp"
#include "executor/inbox.hpp"
#include "executor/tracer.hpp"

#include <algorithm>

namespace gyre::detail {

/// The most messages that a round reads before the ready queue has its turn.
inline constexpr std::size_t messages_per_round = 1024;

/// What the tracer knows `item` by.
const void* identity_of(const work& item) noexcept;

/// Tells the tracer of one run of work.
class traced_run {
 public:
  traced_run(executor& loop, const work* item) noexcept
      : loop_(loop), item_(item == nullptr ? nullptr : identity_of(*item)) {
    loop.announce({});
  }
  traced_run(traced_run&&) = delete;
  ~traced_run() {
    if (tracer* listener = active_tracer.load(std::memory_order_acquire)) listener->on_ran(loop_, item_, start_);
  }

 private:
  executor& loop_;
  const void* item_;
  instant start_ = real_now();
};

struct plain_run {
  plain_run(executor& /*loop*/, const work* /*item*/) noexcept {}
};

template <class Run>
[[gnu::noinline]] std::size_t executor::run_messages(std::size_t most) noexcept {
  message_queue& queue = inbox_->queue();
  const std::size_t count = std::min(most, queue.take_batch(ready_.empty()));
  std::size_t ran = 0;
  for (; ran < count && !has_submitted_; ++ran) {
    const message* next = queue.front();
    if (next == nullptr) break;
    queue.warm_up();
    message taken = *next;  // It may submit work, which takes in the rest and can free the chunk.
    queue.pop();
    tasks_run_.add();
    budget_ = ready_waits_per_run;
    const Run running(*this, taken.function == nullptr ? &taken.item() : nullptr);
    open_message(*this, taken);
    if (deferred_ != nullptr) run_deferred();
  }
  return ran;
}

// A round is the work that is ready when it begins, and then some messages. What it adds waits for the next, so nothing
// can starve. Once it has submitted work here, any message that is left was sent later, and waits too.
template <class Run, class Dispatch>
std::size_t executor::run_rounds(std::size_t most, Dispatch dispatch) noexcept {
  std::size_t left = most;
  while (left != 0) {
    if (left_of_round_ == 0) {
      left_of_round_ = pushed_.get() - popped_.get();
      has_submitted_ = false;
      if (left_of_round_ == 0 && !inbox_->has_messages()) break;
    }
    const std::size_t count = std::min(left, left_of_round_);
    left_of_round_ -= count;
    left -= count;
    ready_.pop_each(count, [&](work& item) __attribute__((always_inline)) {
      popped_.add();
      budget_ = ready_waits_per_run;
      const Run running(*this, &item);
      dispatch(item);
      if (deferred_ != nullptr) run_deferred();
    });
    if (left_of_round_ == 0 && inbox_->has_messages()) {
      left -= std::min(left, run_messages<Run>(std::clamp<std::size_t>(left, 1, messages_per_round)));
    }
  }
  return most - left;
}

template <class Dispatch>
std::size_t executor::run(std::size_t most, Dispatch dispatch) noexcept {
  return is_tracing() ? run_rounds<traced_run>(most, dispatch) : run_rounds<plain_run>(most, dispatch);
}

}  // namespace gyre::detail
