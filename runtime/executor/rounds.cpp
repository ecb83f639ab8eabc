#include "executor/rounds.hpp"

namespace gyre::detail {

const void* identity_of(const work& item) noexcept {
  if (item.run != &boxed_message::open) return &item;
  const message& contents = static_cast<const boxed_message&>(item).sent;
  return contents.function == nullptr ? &contents.item() : nullptr;
}

[[gnu::noinline]] void executor::run_deferred() noexcept {
  for (defer_at_ = &deferred_; deferred_ != nullptr; defer_at_ = &deferred_) {
    if (--budget_ <= 0) {
      if (++age_ % slices_before_siblings == 0) queue_overdue_rivals();
      queue_as_one(*std::exchange(deferred_, nullptr));
      break;
    }
    work& next = *std::exchange(deferred_, deferred_->queued_next);
    next.run(next);
  }
  age_ = 0;
}

later_siblings* executor::as_siblings(work* item) const noexcept {
  return item != nullptr && item->run == start_of_siblings_ ? static_cast<later_siblings*>(item) : nullptr;
}

void executor::queue_overdue_rivals() noexcept {
  for (work** link = &deferred_->queued_next; *link != nullptr;) {
    later_siblings* const waiting = as_siblings(*link);
    if (waiting != nullptr && waiting->are_rivals && age_ - waiting->deferred_at >= slices_before_siblings) {
      waiting->are_overdue = true;
      *link = waiting->queued_next;
      push(*waiting);
    } else {
      link = &(*link)->queued_next;
    }
  }
}

void executor::queue_unwound() noexcept {
  work* const rest = std::exchange(*std::exchange(defer_at_, &deferred_), nullptr);
  queue_as_one(*std::exchange(deferred_, rest));
  if (later_siblings* const nearest = as_siblings(rest)) nearest->are_overdue = true;
}

void executor::queue_as_one(work& first) noexcept {
  struct deferred_work : work, pooled {
    deferred_work(work& stack, unsigned slices) noexcept : work(&restore), top(stack), age(slices) {}
    static void restore(work& item) noexcept {
      const std::unique_ptr<deferred_work> self(static_cast<deferred_work*>(&item));
      current()->deferred_ = &self->top;
      current()->age_ = self->age;
    }
    work& top;
    unsigned age;
  };
  ++slice_;
  try {
    if (first.queued_next != nullptr) return push(*new deferred_work(first, age_));
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the tree then grows wider
  }
  for (work* each = &first; each != nullptr;) push(*std::exchange(each, each->queued_next));
}

bool executor::has_work() const noexcept { return !ready_.empty() || inbox_->has_messages(); }

}  // namespace gyre::detail
