// In what order an executor runs its work.

#include <gyre/core/executor.hpp>
#include "core/envelope.hpp"
#include "core/inbox.hpp"
#include "core/real_time.hpp"
#include "core/resume.hpp"
#include "core/tracer.hpp"

#include <algorithm>

namespace gyre::detail {
namespace {

/// The most messages that a round reads before the ready queue has its turn.
constexpr std::size_t messages_per_round = 1024;

const void* identity_of(const work& item) noexcept {
  if (item.run != &envelope::open) return &item;
  const message& contents = static_cast<const envelope&>(item).letter;
  return contents.function == nullptr ? &contents.item() : nullptr;
}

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

}  // namespace

bool executor::has_work() const noexcept { return !ready_.empty() || inbox_->has_messages(); }

template <class Run>
[[gnu::noinline]] std::size_t executor::run_messages(std::size_t most) noexcept {
  const std::size_t count = std::min(most, inbox_quota_);
  inbox_quota_ -= count;
  inbox& mail = *inbox_;
  for (std::size_t ran = 0; ran < count; ++ran) {
    message* letter = mail.next();
    if (letter == nullptr) {
      inbox_quota_ = 0;
      return ran;
    }
    begin_work();
    const Run running(*this, letter->function == nullptr ? &letter->item() : nullptr);
    open_message(*this, *letter);
  }
  return count;
}

template <class Run>
[[gnu::always_inline]] inline void executor::run_ready(std::size_t count) noexcept {
  ready_.pop_each(count, [this](work& item) __attribute__((always_inline)) {
    popped_.add();
    budget_ = ready_waits_per_run;
    const Run running(*this, &item);
    dispatch(item);
  });
}

template <class Run>
[[gnu::noinline]] std::size_t executor::run_part(std::size_t& quota, std::size_t most) noexcept {
  const std::size_t count = std::min(most, quota);
  quota -= count;
  run_ready<Run>(count);
  return count;
}

// While no message comes, the ready queue has nobody to take turns with.
template <class Run>
[[gnu::noinline]] std::size_t executor::run_until_news(std::size_t most) noexcept {
  std::size_t left = most;
  while (!inbox_->has_news()) {
    const std::size_t count = std::min(left, pushed_.get() - popped_.get());
    if (count == 0) break;
    left -= count;
    run_ready<Run>(count);
  }
  return most - left;
}

// A round is what had come when it began. Whatever it adds waits for the next, so nothing can starve. It has three
// parts, which keeps close to the order of arrival: ready work that is older than the messages, those, and the rest.
void executor::begin_round() noexcept {
  const std::uint64_t popped = popped_.get();
  ready_quota_ = pushed_.get() - popped;
  if (!inbox_->collect(ready_quota_ == 0)) return;
  older_quota_ = std::max(pushed_before_news_, popped) - popped;
  inbox_quota_ = messages_per_round;
  ready_quota_ -= older_quota_;
}

template <class Run>
std::size_t executor::run_rounds(std::size_t most) noexcept {
  std::size_t left = most;
  while (left != 0) {
    if (inbox_quota_ == 0 && ready_quota_ == 0) {
      if (inbox_->is_quiet()) left -= run_until_news<Run>(left);
      if (left == 0) break;
      begin_round();
      if (inbox_quota_ == 0 && ready_quota_ == 0) break;
    }
    if (older_quota_ != 0) left -= run_part<Run>(older_quota_, left);
    if (inbox_quota_ != 0) left -= run_messages<Run>(left);
    if (ready_quota_ != 0) left -= run_part<Run>(ready_quota_, left);
  }
  running_ = nullptr;
  return most - left;
}

std::size_t executor::run(std::size_t most) noexcept {
  return is_tracing() ? run_rounds<traced_run>(most) : run_rounds<plain_run>(most);
}

}  // namespace gyre::detail
