#pragma once

#include <cstddef>
#include <utility>

namespace gyre::detail {

/// Something for a loop to run. It lives inside whatever is waiting, so queueing it allocates nothing.
struct work {
  using runner = void (*)(work&) noexcept;

  explicit work(runner action) noexcept : run(action) {}

  runner run;
  work* queued_next = nullptr;
};

/// Work in first-in, first-out order, for one thread.
class work_queue {
 public:
  work_queue() = default;
  work_queue(work_queue&&) = delete;
  ~work_queue() = default;

  [[nodiscard]] bool empty() const noexcept { return first_ == nullptr; }

  void push(work& item) noexcept {
    item.queued_next = nullptr;
    *end_ = &item;
    end_ = &item.queued_next;
  }

  work& pop() noexcept {
    work& item = *first_;
    first_ = item.queued_next;
    if (first_ == nullptr) end_ = &first_;
    return item;
  }

  /// Pops `count` items, and passes each to `visit`, which may push. It is faster than `pop` in a loop, because the
  /// place in the queue stays in a register.
  template <class Visitor>
  [[gnu::always_inline]] void pop_each(std::size_t count, Visitor visit) noexcept {
    for (work* item = first_; count > 0; --count) {
      work* const following = item->queued_next;
      if (count == 1) {
        first_ = following;
        if (following == nullptr) end_ = &first_;
      }
      visit(*std::exchange(item, following));
    }
  }

 private:
  work* first_ = nullptr;
  work** end_ = &first_;
};

}  // namespace gyre::detail
