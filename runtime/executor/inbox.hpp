// How other threads hand work to a loop, and who wakes it.
//
// While the loop is awake and takes new work, a sender needs nothing but the queue. At all other times the queue is
// gated, and senders take the lock that covers the loop's state and whether it sleeps. So a message is either refused
// or seen: the loop shuts the gate and then looks at the queue once more, and the first sender to find it asleep clears
// that mark and rings. That is why a loop that is awake is not rung, and a burst rings once.
//
// A loop that sends a long stream becomes the *favourite*: the queue is gated, and it alone pushes without the lock and
// without the compare-and-swap, which saves about a sixth of a switch. It stores `is_sending_` and then loads
// `favourite_`; whoever needs the queue back does the reverse under the lock, with a `fence_all_threads` that serves
// both. That takes microseconds, so each rival that has to do it doubles the stream that the next favour takes, and
// each sleep halves it.
#pragma once

#include <gyre/base/clock.hpp>
#include <gyre/detail/base/spin_lock.hpp>
#include <gyre/executor/loop_state.hpp>
#include "executor/executor_host.hpp"
#include "executor/message_queue.hpp"

#include <atomic>
#include <cstdint>
#include <optional>

namespace gyre::detail {

class inbox {
 public:
  enum class outcome : std::uint8_t { queued, refused, out_of_memory };

  struct totals {
    std::uint64_t received;
    std::uint64_t waiting;
    std::uint64_t rings;
  };

  /// Makes an inbox that is new or closed ready for another loop.
  void reset(executor_host& host) noexcept;

  // For any thread.

  [[nodiscard]] loop_state state() const noexcept { return state_.load(std::memory_order_acquire); }

  /// Moves the state forward to `next`, if it is not there yet. The loop notices at its next turn.
  bool advance(loop_state next) noexcept;

  /// Queues a message if the loop is running and its state is before `limit`.
  outcome send(const message& sent, loop_state limit, instant due) noexcept;

  /// The same without a lock or a call. False says only that `send` has to be tried.
  [[nodiscard, gnu::always_inline]] bool try_send(const message& sent) noexcept {
    const executor* const here = executor::current();
    if (here == nullptr || favourite_.load(std::memory_order_relaxed) != here) return queue_.try_push(sent);
    std::atomic<bool>& is_sending = here->get_inbox().is_sending_;
    is_sending.store(true, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);  // `fence_all_threads` does the rest.
    const bool may_push = favourite_.load(std::memory_order_relaxed) == here && !queue_.is_full();
    if (may_push) queue_.push_through_gate(sent);
    is_sending.store(false, std::memory_order_release);  // Who sees this sees the message.
    return may_push;
  }

  /// Wakes the loop if it would otherwise sleep past `due`.
  void ring_if_asleep(instant due) noexcept;

  /// Whether the loop is still in the sleep that `try_sleep` numbered, and nobody has rung.
  [[nodiscard]] bool still_in_sleep(std::uint64_t number) noexcept;

  [[nodiscard]] totals count() noexcept;

  /// A guard keeps the inbox from closing. False if it is too late for that. Only the loop takes one off.
  [[nodiscard]] bool add_guard() noexcept;
  void remove_guard() noexcept { --guards_; }
  [[nodiscard]] unsigned guards() const noexcept { return guards_; }

  // For the loop.

  [[nodiscard]] message_queue& queue() noexcept { return queue_; }
  [[nodiscard]] bool has_messages() noexcept { return queue_.front() != nullptr; }

  /// The next message, which has been claimed, as soon as its sender has stamped it.
  const message& wait_for_front() noexcept;

  /// Marks the loop asleep until `wake_at`, unless there is a message. Gives the number of this sleep.
  std::optional<std::uint64_t> try_sleep(instant wake_at) noexcept;
  void wake_up() noexcept;

  /// Stops all further messages, unless there is one or a guard. On success nobody is ringing any more.
  bool try_close() noexcept;

 private:
  bool claim_ring(instant due) noexcept;
  void ring() noexcept;
  void adjust_gate() noexcept;
  void note_full_chunk(const executor* sender) noexcept;
  bool end_favour() noexcept;

  executor_host* host_ = nullptr;
  std::atomic<loop_state> state_{loop_state::not_started};  ///< Changed under the lock.
  std::atomic<const executor*> favourite_{nullptr};         ///< The same.

  alignas(contention_span) std::atomic<bool> is_sending_{false};  ///< This inbox's loop is, as another's favourite.

  alignas(contention_span) spin_lock lock_;
  bool asleep_ = false;
  bool closed_ = false;
  instant wake_at_;
  std::uint64_t sleeps_ = 0;
  std::uint64_t rings_ = 0;
  std::uint64_t received_before_ = 0;   ///< By earlier loops.
  const executor* streamer_ = nullptr;  ///< Has found so many chunks in a row full, without a sleep between them.
  unsigned streak_ = 0;
  unsigned streak_for_favour_ = 2;
  std::atomic<unsigned> ringers_{0};
  std::atomic<unsigned> guards_{0};  ///< Raised under the lock.

  message_queue queue_;
};

}  // namespace gyre::detail
