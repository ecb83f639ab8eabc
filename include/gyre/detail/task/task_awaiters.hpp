#pragma once

#include <gyre/detail/task/frame.hpp>
#include <gyre/detail/task/strand.hpp>

#include <bit>
#include <coroutine>
#include <cstdint>

namespace gyre::detail {

class [[nodiscard]] yield_awaiter {
 public:
  [[nodiscard]] bool await_ready() const noexcept { return false; }
  template <class Promise>
  void await_suspend(std::coroutine_handle<Promise> caller) noexcept {
    strand& line = *caller.promise().line;
    cancelled_ = line.cancel_requested();  // Even so it yields, or a task that ignored this would hold its loop.
    line.loop().push(line);
  }
  void await_resume() const {
    if (cancelled_) throw_cancelled();
  }

  yield_awaiter awaiter_for(frame& /*caller*/) const noexcept { return *this; }

 private:
  bool cancelled_ = false;
};

/// It is one word, because g++ keeps two copies in the frame, and every line of that has to follow the task.
class [[nodiscard]] switch_awaiter {
 public:
  explicit switch_awaiter(executor& target) noexcept : target_(std::bit_cast<std::uintptr_t>(&target)) {}

  switch_awaiter shielded() const noexcept {
    switch_awaiter copy = *this;
    copy.target_ |= behind_shield;
    return copy;
  }

  [[nodiscard]] bool await_ready() const noexcept { return false; }
  template <class Promise>
  bool await_suspend(std::coroutine_handle<Promise> caller) const {  // NOLINT(modernize-use-nodiscard)
    strand& line = *caller.promise().line;
    if (line.cancel_requested() && (target_ & behind_shield) == 0) throw_cancelled();
    executor& target = *std::bit_cast<executor*>(target_ & ~behind_shield);
    if (&line.loop() == &target) return false;
    line.move_to(target);
    return true;
  }
  void await_resume() const noexcept {}

  switch_awaiter awaiter_for(frame& /*caller*/) const noexcept { return *this; }

 private:
  static constexpr std::uintptr_t behind_shield = 1;

  std::uintptr_t target_;
};

}  // namespace gyre::detail
