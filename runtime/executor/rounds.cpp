#include "executor/rounds.hpp"

#include <bit>

namespace gyre::detail {

const void* identity_of(const work& item) noexcept {
  if (item.run != &boxed_message::open) return &item;
  const message& contents = static_cast<const boxed_message&>(item).sent;
  return contents.function == nullptr ? &contents.item() : nullptr;
}

[[gnu::noinline]] void executor::run_deferred() noexcept {
  for (defer_at_ = &deferred_; deferred_ != nullptr; defer_at_ = &deferred_) {
    if (--budget_ <= 0) {
      // Ever more rarely, so that a tree of races stays narrow.
      if (++age_ >= slices_before_siblings && std::has_single_bit(age_)) queue_outermost_rivals();
      queue_as_one(*std::exchange(deferred_, nullptr));
      break;
    }
    work& next = *std::exchange(deferred_, deferred_->queued_next);
    next.run(next);
  }
  age_ = 0;
}

void executor::queue_outermost_rivals() noexcept {
  work** outermost = nullptr;
  for (work** link = &deferred_->queued_next; *link != nullptr; link = &(*link)->queued_next) {
    if ((*link)->run == start_of_rivals_) outermost = link;
  }
  if (outermost == nullptr) return;
  work& rivals = **outermost;
  *outermost = std::exchange(rivals.queued_next, nullptr);
  queue_as_one(rivals);
}

void executor::queue_unwound() noexcept {
  work* const rest = std::exchange(*std::exchange(defer_at_, &deferred_), nullptr);
  queue_as_one(*std::exchange(deferred_, rest));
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
    if (first.queued_next != nullptr || first.run == start_of_rivals_) return push(*new deferred_work(first, age_));
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the tree then grows wider
  }
  for (work* each = &first; each != nullptr;) push(*std::exchange(each, each->queued_next));
}

bool executor::has_work() const noexcept { return !ready_.empty() || inbox_->has_messages(); }

}  // namespace gyre::detail
