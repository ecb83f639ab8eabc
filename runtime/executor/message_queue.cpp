#include "executor/message_queue.hpp"

#include "base/real_time.hpp"

#include <memory>
#include <new>
#include <utility>

namespace gyre::detail {

message_queue::message_queue() {
  auto spare = std::make_unique<chunk>();
  last_chunk_ = first_chunk_ = new chunk;
  spares_ = spare.release();
}

message_queue::~message_queue() {
  for (chunk* chain : {first_chunk_, spares_}) {
    while (chain != nullptr) delete std::exchange(chain, chain->next);
  }
}

bool message_queue::make_room() noexcept {
  if (!is_full()) return true;
  chunk* fresh = nullptr;
  if (const spin_guard guard(spares_lock_); spares_ != nullptr) {
    fresh = std::exchange(spares_, spares_->next.exchange(nullptr, std::memory_order_relaxed));
    --spare_count_;
  }
  if (fresh == nullptr) fresh = new (std::nothrow) chunk;
  if (fresh == nullptr) return false;
  for (std::size_t index = 0; index < write_ahead; ++index) prefetch_for_writing(&fresh->slots[index]);
  last_chunk_.load(std::memory_order_relaxed)->next.store(fresh, std::memory_order_release);
  last_chunk_.store(fresh, std::memory_order_release);
  room_.store(room_.load(std::memory_order_relaxed) + chunk_length, std::memory_order_release);
  return true;
}

void message_queue::set_gated(bool shut) noexcept {
  if (shut == is_gated()) return;
  if (shut) {
    tail_.fetch_or(gated, std::memory_order_acq_rel);
  } else {
    tail_.store(pushed() * step, std::memory_order_release);  // Behind the gate, nobody else changes it.
  }
}

// A reader that follows right behind a sender takes away the cache lines that the sender is writing, and slows both to
// a fraction of their speed. So while a short queue keeps growing, it holds back for up to five microseconds.
std::uint64_t message_queue::end_of_stream(bool patient) const noexcept {
  using namespace std::chrono_literals;
  std::uint64_t end = pushed();
  for (const nanoseconds pause : {500ns, 1500ns, 3000ns}) {
    if (!patient || end - popped() >= chunk_length) break;
    for (const instant until = real_now() + pause; real_now() < until;) cpu_relax();
    const std::uint64_t before = std::exchange(end, pushed());
    if (end == before) break;
  }
  return end;
}

bool message_queue::enter_next_chunk() noexcept {
  chunk* const next = first_chunk_->next.load(std::memory_order_acquire);
  if (next == nullptr) return false;
  std::unique_ptr<chunk> used(std::exchange(first_chunk_, next));
  read_limit_ += chunk_length;
  const spin_guard guard(spares_lock_);
  if (spare_count_ < max_spares) {
    used->next.store(spares_, std::memory_order_relaxed);
    spares_ = used.release();
    ++spare_count_;
  }
  return true;
}

}  // namespace gyre::detail
