#include "core/inbox.hpp"

#include <gyre/core/executor.hpp>
#include "core/process_fence.hpp"
#include "core/real_time.hpp"

#include <algorithm>
#include <new>
#include <thread>
#include <utility>

namespace gyre::detail {

void inbox::reset(executor_host& host) noexcept {
  const spin_guard guard(lock_);
  host_ = &host;
  state_.store(loop_state::not_started, std::memory_order_release);
  asleep_ = closed_ = false;
  rings_ = received_ = 0;
  ++sleeps_;  // Ends every sender's streak.
}

bool inbox::advance(loop_state next) noexcept {
  const spin_guard guard(lock_);
  if (state() >= next) return false;
  state_.store(next, std::memory_order_release);
  return true;
}

inbox::outcome inbox::send(const message& letter, loop_state limit, instant due) noexcept {
  if (lane* express = own_lane()) {
    if (express->try_push(letter, [&] { return state() < limit && express->make_room(); })) return outcome::queued;
  }
  route* sender = find_route();
  {
    const spin_guard guard(lock_);
    if (closed_ || state() == loop_state::not_started || state() >= limit) return outcome::refused;
    if (shared_.full() && !shared_.grow()) return outcome::out_of_memory;
    shared_.push(letter);
    ++received_;
    if (!claim_ring(due)) {
      if (sender != nullptr && !asleep_) open_lane_for_stream(*sender);
      return outcome::queued;
    }
  }
  ring();
  return outcome::queued;
}

// The lane is made well before it opens, so that a program in its steady state allocates nothing.
route* inbox::find_route() const noexcept {
  route* sender = index_ < own_routes.size() ? &own_routes[index_] : add_route(index_);
  if (sender != nullptr && ++sender->sent == messages_before_lane_is_made && can_fence_all_threads()) {
    try {
      sender->express = std::make_shared<lane>();
    } catch (const std::bad_alloc&) {
      sender->sent = 0;
    }
  }
  return sender;
}

void inbox::open_lane_for_stream(route& sender) noexcept {
  if (std::exchange(sender.sleeps, sleeps_) != sleeps_) sender.streak = 0;
  if (++sender.streak < streak_that_opens_lane) return;
  if (!sender.express || sender.express->attached || shared_.full() || !can_fence_all_threads()) return;
  sender.streak = 0;
  if (host_->tasks().owned_by_this_thread()) return;  // Its work goes straight to the ready queue, in that order.
  sender.express->attached = sender.express;
  sender.express->open();
  shared_.push(message::about(&attach_lane, sender.express.get()));
}

void inbox::attach_lane(void* bytes) noexcept {
  inbox& self = executor::current()->mailbox();
  lane* added = *static_cast<lane**>(bytes);
  self.shared_.drop_snapshot();  // What follows in it may have been sent after messages in the lane.
  const spin_guard guard(self.lock_);
  added->next = std::exchange(self.lanes_, added);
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
  const auto waiting_in = [](const message_queue& queue) {
    const std::uint64_t popped = queue.popped();
    return std::max(queue.pushed(), popped) - popped;
  };
  const spin_guard guard(lock_);
  totals sum{.received = received_, .waiting = waiting_in(shared_), .rings = rings_};
  for (const lane* each = lanes_; each != nullptr; each = each->next) {
    sum.received += each->queue.pushed() - each->counted;
    sum.waiting += waiting_in(each->queue);
  }
  return sum;
}

bool inbox::collect_with_lanes(bool patient) noexcept {
  if (patient) let_streams_build_up();
  std::uint64_t waiting = shared_.take_snapshot();
  bool any_closed = false;
  for (lane* each = lanes_; each != nullptr; each = each->next) {
    waiting += each->queue.take_snapshot();
    any_closed = any_closed || !each->is_open();
  }
  if (any_closed) detach_exhausted_lanes();
  return begin_reading(waiting != 0);
}

// A loop that follows right behind a sender takes away the cache lines that the sender is writing, and slows both to a
// fraction of their speed. So while a lane keeps growing, the loop holds back for up to five microseconds.
void inbox::let_streams_build_up() const noexcept {
  using namespace std::chrono_literals;
  constexpr std::uint64_t large_batch = 256;
  std::uint64_t seen = 1;
  for (const nanoseconds pause : {500ns, 1500ns, 3000ns}) {
    const std::uint64_t waiting = in_lanes();
    if (waiting <= seen || waiting >= large_batch) return;
    seen = waiting;
    for (const instant end = real_now() + pause; real_now() < end;) cpu_relax();
  }
}

void inbox::read_next_queue() noexcept {
  if (reading_ == &shared_) {
    reading_ = nullptr;
  } else {
    reading_lane_ = reading_lane_->next;
    reading_ = reading_lane_ != nullptr ? &reading_lane_->queue : &shared_;
  }
}

void inbox::detach_exhausted_lanes() noexcept {
  const spin_guard guard(lock_);
  for (lane** link = &lanes_; *link != nullptr;) {
    lane& each = **link;
    if (!each.exhausted()) {
      link = &each.next;
      continue;
    }
    *link = each.next;
    received_ += each.queue.pushed() - std::exchange(each.counted, each.queue.pushed());
    const auto reference = std::move(each.attached);
  }
}

bool inbox::close_lanes() noexcept {
  if (has_messages()) return false;
  reading_ = nullptr;
  if (!has_lanes()) return true;
  bool any_open = false;
  for (lane* each = lanes_; each != nullptr; each = each->next) {
    any_open = any_open || each->is_open();
    each->close();
  }
  if (any_open) fence_all_threads();
  detach_exhausted_lanes();
  if (has_lanes() && !has_messages()) std::this_thread::yield();  // A sender was preempted half way.
  return !has_lanes();
}

std::optional<std::uint64_t> inbox::try_sleep(instant wake_at) noexcept {
  if (!close_lanes()) return std::nullopt;
  const spin_guard guard(lock_);
  if (shared_.size() != 0) return std::nullopt;
  asleep_ = true;
  wake_at_ = wake_at;
  return ++sleeps_;
}

void inbox::wake_up() noexcept {
  const spin_guard guard(lock_);
  asleep_ = false;
}

bool inbox::try_close() noexcept {
  if (!close_lanes()) return false;
  {
    const spin_guard guard(lock_);
    if (shared_.size() != 0) return false;
    closed_ = true;
  }
  while (ringers_.load(std::memory_order_acquire) != 0) std::this_thread::sleep_for(std::chrono::microseconds(20));
  return true;
}

}  // namespace gyre::detail
