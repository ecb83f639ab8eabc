// One thread's private way into one inbox, which costs it no atomic read-modify-write and no fence.
//
// A sender uses a lane without looking whether the loop sleeps, so the loop must close its lanes before it does. The
// sender stores `busy_` and then loads `open_`; the loop stores `open_` and then loads `busy_`. One of them must see
// the other, which takes a fence on both sides. The loop pays for both, with `fence_all_threads`. That costs
// microseconds, so a lane opens only after hundreds of messages without a sleep.
#pragma once

#include <gyre/core/thread_context.hpp>
#include "core/message_queue.hpp"

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>

namespace gyre::detail {

class lane {
 public:
  /// For the sender. False if the lane is closed, or `admitted()` says no.
  template <class Check>
  [[gnu::always_inline]] bool try_push(const message& letter, Check admitted) noexcept {
    busy_.store(true, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);  // `fence_all_threads` does the rest.
    const bool pushed = open_.load(std::memory_order_relaxed) && admitted();
    if (pushed) queue.push(letter);
    busy_.store(false, std::memory_order_release);  // Who sees this sees the message.
    return pushed;
  }

  /// For the sender, inside `admitted`. Without memory the lane closes: the message will go through the shared queue,
  /// and a later one in this lane would overtake it.
  bool make_room() noexcept {
    if (!queue.full() || queue.grow()) return true;
    close();
    return false;
  }

  void open() noexcept { open_.store(true, std::memory_order_relaxed); }
  void close() noexcept { open_.store(false, std::memory_order_release); }
  [[nodiscard]] bool is_open() const noexcept { return open_.load(std::memory_order_acquire); }

  /// For the loop, after the sender has closed the lane, or the loop has and then fenced: nothing more will come.
  [[nodiscard]] bool exhausted() const noexcept {
    return !is_open() && !busy_.load(std::memory_order_acquire) && queue.size() == 0;
  }

  message_queue queue;

  // Under the inbox's lock.
  std::shared_ptr<lane> attached;  ///< The inbox's reference, while it reads this lane or is about to.
  std::uint64_t counted = 0;       ///< How many of the messages pushed so far the inbox's total includes.

  lane* next = nullptr;  ///< Changed by the loop, under the inbox's lock.

 private:
  alignas(contention_span) std::atomic<bool> open_{false};
  alignas(contention_span) std::atomic<bool> busy_{false};
};

/// What one thread remembers about one inbox.
struct route {
  std::shared_ptr<lane> express;
  std::uint64_t sent = 0;
  std::uint64_t sleeps = 0;  ///< How often the loop had slept at the last message.
  std::uint64_t streak = 0;  ///< Messages since then.
};

/// This thread's routes, by the index of the inbox.
inline GYRE_THREAD_LOCAL std::span<route> own_routes;

/// Makes room for a route. Null if there is no memory, or the thread is ending.
route* add_route(std::size_t index) noexcept;

}  // namespace gyre::detail
