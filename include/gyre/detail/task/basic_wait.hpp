#pragma once

#include <gyre/detail/executor/executor.hpp>
#include <gyre/detail/executor/work.hpp>
#include <gyre/detail/task/strand.hpp>
#include <gyre/detail/task/wait.hpp>

#include <bit>
#include <cstdint>

namespace gyre::detail {

/// On whose behalf a wait runs, and what it queues when it ends. It is two words, so it travels in registers.
class waiter {
 public:
  waiter() = default;

  /// A strand that waits by itself.
  explicit waiter(strand& self) noexcept : line_(&self), then_(address_of(self)) {}

  /// A plain thread in `block_on`, which has no strand and no loop.
  static waiter plain_thread(work& then) noexcept { return waiter().continuing_with(then); }

  [[nodiscard]] waiter continuing_with(work& then) const noexcept {
    return {line_, address_of(then) | (then_ & behind_shield)};
  }
  [[nodiscard]] waiter shielding() const noexcept { return {line_, then_ | behind_shield}; }

  [[nodiscard]] bool has_strand() const noexcept { return line_ != nullptr; }
  [[nodiscard]] strand& line() const noexcept { return *line_; }
  [[nodiscard]] executor& loop() const noexcept { return line_->loop(); }
  [[nodiscard]] executor* loop_if_any() const noexcept { return has_strand() ? &loop() : nullptr; }
  [[nodiscard]] work& then() const noexcept { return *std::bit_cast<work*>(then_ & ~behind_shield); }

  /// Whether nothing else can run between the start of a wait that ends there and the taking of its value.
  [[nodiscard]] bool goes_on_at_once() const noexcept { return &then() == line_ && loop().has_budget(); }

  /// Whether a shield stands between the strand's cancellation and this wait.
  [[nodiscard]] bool shielded() const noexcept { return (then_ & behind_shield) != 0; }

  /// Whether the strand's own cancellation applies to this wait.
  [[nodiscard]] bool cancel_requested() const noexcept { return line_->cancel_requested() && !shielded(); }

 private:
  static constexpr std::uintptr_t behind_shield = 1;

  waiter(strand* line, std::uintptr_t then) noexcept : line_(line), then_(then) {}
  static std::uintptr_t address_of(work& then) noexcept { return std::bit_cast<std::uintptr_t>(&then); }

  strand* line_ = nullptr;
  std::uintptr_t then_ = 0;
};

/// The part that waits without an inner wait have in common.
class basic_wait : public wait {
 public:
  [[nodiscard]] bool cancelled() const noexcept { return cancelled_; }

  bool skip(waiter /*who*/) noexcept {
    cancelled_ = true;
    return true;
  }

 protected:
  basic_wait() = default;
  basic_wait(basic_wait&&) = default;
  ~basic_wait() = default;

  void park(waiter who) noexcept {
    loop_ = who.loop_if_any();
    then_ = &who.then();
  }
  [[nodiscard]] executor& loop() const noexcept { return *loop_; }

  void mark_cancelled() noexcept { cancelled_ = true; }

  /// Ends the wait, on its loop.
  void finish() noexcept { loop_->push(*then_); }
  void finish_cancelled() noexcept {
    mark_cancelled();
    finish();
  }

  /// Ends the wait, on any thread. The wait may be gone when this returns.
  void finish_from_afar() noexcept {
    if (loop_ == nullptr) return then_->run(*then_);
    loop_->post(*then_);
  }

 private:
  executor* loop_ = nullptr;
  work* then_ = nullptr;
  bool cancelled_ = false;
};

}  // namespace gyre::detail
