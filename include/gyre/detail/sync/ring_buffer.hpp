#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

namespace gyre::detail {

/// A queue whose storage grows with its contents, and is reused.
template <class T>
class ring_buffer {
  static_assert(std::is_nothrow_move_constructible_v<T>);

 public:
  ring_buffer() = default;
  ring_buffer(ring_buffer&&) = delete;
  ~ring_buffer() {
    while (!empty()) pop();
    if (slots_ != nullptr) std::allocator<T>().deallocate(slots_, room_);
  }

  [[nodiscard]] std::size_t size() const noexcept { return pushed_ - popped_; }
  [[nodiscard]] bool empty() const noexcept { return pushed_ == popped_; }
  [[nodiscard]] bool full() const noexcept { return size() == room_; }
  [[nodiscard]] T& front() const noexcept { return *slot(popped_); }

  /// If this throws, the queue is unchanged.
  template <class Source>
  void push(Source&& value) {
    if (full()) [[unlikely]] {
      grow();
    }
    push_within_room(std::forward<Source>(value));
  }

  template <class Source>
  void push_within_room(Source&& value) {
    const std::size_t number = pushed_;
    std::construct_at(slot(number), std::forward<Source>(value));
    pushed_ = number + 1;
  }

  void push_front(T&& value) {
    if (full()) grow();
    std::construct_at(slot(--popped_), std::move(value));
  }

  void pop() noexcept { std::destroy_at(slot(popped_++)); }

 private:
  [[nodiscard]] T* slot(std::size_t number) const noexcept { return slots_ + (number & (room_ - 1)); }

  [[gnu::noinline]] void grow() {
    ring_buffer larger;
    const std::size_t room = std::max<std::size_t>(2 * room_, 4);
    larger.slots_ = std::allocator<T>().allocate(room);
    larger.room_ = room;
    for (; larger.pushed_ < size(); ++larger.pushed_) {
      std::construct_at(larger.slot(larger.pushed_), std::move(*slot(popped_ + larger.pushed_)));
    }
    std::swap(slots_, larger.slots_);
    std::swap(room_, larger.room_);
    std::swap(pushed_, larger.pushed_);
    std::swap(popped_, larger.popped_);
  }

  T* slots_ = nullptr;
  std::size_t room_ = 0;  ///< A power of two.
  std::size_t pushed_ = 0;
  std::size_t popped_ = 0;
};

}  // namespace gyre::detail
