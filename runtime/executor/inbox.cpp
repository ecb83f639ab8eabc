#include "executor/inbox.hpp"

#include "os/process_fence.hpp"

#include <algorithm>
#include <thread>

namespace gyre::detail {

void inbox::reset(executor_host& host) noexcept {
  const spin_guard guard(lock_);
  host_ = &host;
  state_.store(loop_state::not_started, std::memory_order_release);
  asleep_ = closed_ = false;
  rings_ = 0;
  received_before_ = queue_.pushed();
}

// The gate shuts before the state shows, so whoever has seen a shutdown is refused.
bool inbox::advance(loop_state next) noexcept {
  const spin_guard guard(lock_);
  if (state() >= next) return false;
  end_favour();
  queue_.set_gated(true);
  state_.store(next, std::memory_order_release);
  adjust_gate();
  return true;
}

void inbox::adjust_gate() noexcept {
  queue_.set_gated(asleep_ || favourite_.load(std::memory_order_relaxed) != nullptr ||
                   state() == loop_state::not_started || state() >= loop_state::shutdown);
}

void inbox::note_full_chunk(const executor* sender) noexcept {
  streak_ = std::exchange(streamer_, sender) == sender ? streak_ + 1 : 1;
  if (streak_ < streak_for_favour_ || sender == nullptr || queue_.is_gated() || !can_fence_all_threads()) return;
  favourite_.store(sender, std::memory_order_relaxed);
  adjust_gate();
}

// Says whether there was a favourite. The gate stays shut.
bool inbox::end_favour() noexcept {
  const executor* const favourite = favourite_.load(std::memory_order_relaxed);
  if (favourite == nullptr) return false;
  favourite_.store(nullptr, std::memory_order_relaxed);
  streak_ = 0;
  fence_all_threads();
  const std::atomic<bool>& is_sending = favourite->get_inbox().is_sending_;
  for (unsigned attempt = 0; is_sending.load(std::memory_order_acquire); ++attempt) back_off(attempt);
  return true;
}

inbox::outcome inbox::send(const message& sent, loop_state limit, instant due) noexcept {
  const executor* const here = executor::current();
  for (bool must_ring = false; !try_send(sent);) {
    {
      const spin_guard guard(lock_);
      if (closed_ || state() == loop_state::not_started || state() >= limit) return outcome::refused;
      if (favourite_.load(std::memory_order_relaxed) != here && end_favour()) {
        streak_for_favour_ = std::min(2 * streak_for_favour_, 4096U);
        adjust_gate();
      }
      if (queue_.is_full()) note_full_chunk(here);
      if (!queue_.make_room()) return outcome::out_of_memory;
      if (!queue_.is_gated()) continue;
      queue_.push_through_gate(sent);
      must_ring = claim_ring(due);
    }
    if (must_ring) ring();
    break;
  }
  return outcome::queued;
}

void inbox::ring_if_asleep(instant due) noexcept {
  {
    const spin_guard guard(lock_);
    if (!claim_ring(due)) return;
  }
  ring();
}

bool inbox::claim_ring(instant due) noexcept {
  if (!asleep_ || due >= wake_at_) return false;
  asleep_ = false;
  adjust_gate();
  ++rings_;
  ringers_.fetch_add(1, std::memory_order_relaxed);
  return true;
}

void inbox::ring() noexcept {
  host_->ring();
  ringers_.fetch_sub(1, std::memory_order_release);  // `try_close` may now let the doorbell go.
}

bool inbox::still_in_sleep(std::uint64_t number) noexcept {
  const spin_guard guard(lock_);
  return asleep_ && sleeps_ == number;
}

inbox::totals inbox::count() noexcept {
  const spin_guard guard(lock_);
  const std::uint64_t popped = queue_.popped();
  const std::uint64_t pushed = std::max(queue_.pushed(), popped);
  return {.received = pushed - received_before_, .waiting = pushed - popped, .rings = rings_};
}

bool inbox::add_guard() noexcept {
  const spin_guard guard(lock_);
  if (closed_ || state() == loop_state::terminated) return false;
  ++guards_;
  ++sleeps_;  // If the loop has told its group that it is quiet in this sleep, that no longer holds.
  return true;
}

const message& inbox::wait_for_front() noexcept {
  for (unsigned attempt = 0; !has_messages(); ++attempt) back_off(attempt);
  return *queue_.front();
}

std::optional<std::uint64_t> inbox::try_sleep(instant wake_at) noexcept {
  {
    const spin_guard guard(lock_);
    if (queue_.empty()) end_favour();
    queue_.set_gated(true);
    asleep_ = queue_.empty();
    wake_at_ = wake_at;
    if (asleep_) {
      streak_ = 0;
      streak_for_favour_ = std::max(streak_for_favour_ / 2, 2U);
      return ++sleeps_;
    }
    adjust_gate();
  }
  wait_for_front();
  return std::nullopt;
}

void inbox::wake_up() noexcept {
  const spin_guard guard(lock_);
  asleep_ = false;
  adjust_gate();
}

bool inbox::try_close() noexcept {
  bool is_closed = false;
  {
    const spin_guard guard(lock_);
    if (guards_ != 0) return false;
    is_closed = closed_ = queue_.empty();  // The shutdown has shut the gate.
  }
  if (!is_closed) wait_for_front();
  for (unsigned attempt = 0; is_closed && ringers_.load(std::memory_order_acquire) != 0; ++attempt) back_off(attempt);
  return is_closed;
}

}  // namespace gyre::detail
