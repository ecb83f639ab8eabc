// How other threads hand work to a loop, and who wakes it.
//
// Senders share one queue under a lock. The same lock covers the loop's state and whether it sleeps, so a message is
// either refused or seen: the loop looks at the queue once more as it marks itself asleep, and the first sender to find
// the mark clears it and rings. That is why a loop that is awake is not rung, and a burst rings once.
//
// A thread that sends a stream gets a lane of its own (see lane.hpp). Its messages keep their order, because the loop
// learns of the lane through the shared queue, and in each round snapshots the shared queue first but reads it last.
#pragma once

#include <gyre/core/clock.hpp>
#include <gyre/core/loop_state.hpp>
#include <gyre/core/spin_lock.hpp>
#include "core/executor_host.hpp"
#include "core/lane.hpp"
#include "core/message_queue.hpp"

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

  /// `index` is small, and tells this inbox from every other in the process.
  explicit inbox(std::size_t index) : index_(index) {}

  /// Makes an inbox that is new or closed ready for another loop.
  void reset(executor_host& host) noexcept;

  // For any thread.

  [[nodiscard]] loop_state state() const noexcept { return state_.load(std::memory_order_acquire); }

  /// Moves the state forward to `next`, if it is not there yet. The loop notices at its next turn.
  bool advance(loop_state next) noexcept;

  /// Queues a message if the loop is running and its state is before `limit`.
  outcome send(const message& letter, loop_state limit, instant due) noexcept;

  /// The same without a lock or a call. False says nothing more than that `send` has to be tried.
  [[nodiscard, gnu::always_inline]] bool try_send_express(const message& letter, loop_state limit) const noexcept {
    lane* express = own_lane();
    return express != nullptr && express->try_push(letter, [&] { return state() < limit && !express->queue.full(); });
  }

  /// Wakes the loop if it would otherwise sleep past `due`.
  void ring_if_asleep(instant due) noexcept;

  /// Whether the loop is still in the sleep that `try_sleep` numbered, and nobody has rung.
  [[nodiscard]] bool still_in_sleep(std::uint64_t number) noexcept;

  [[nodiscard]] totals count() noexcept;

  // For the loop.

  [[nodiscard]] bool has_messages() const noexcept { return shared_.size() != 0 || in_lanes() != 0; }

  void anticipate() const noexcept {
    for (const lane* each = lanes_; each != nullptr; each = each->next) each->queue.anticipate();
  }

  /// Whether the shared queue has had a message since the last snapshot.
  [[nodiscard]] bool has_news() const noexcept { return shared_.has_more_than_snapshot(); }

  /// Whether `has_news` is all that there is to ask: nothing is left of a snapshot, and there is no lane.
  [[nodiscard]] bool is_quiet() const noexcept { return reading_ == nullptr && !has_lanes(); }

  /// Takes a snapshot of what has come, unless some of the last one is left. Says whether there is anything.
  /// A `patient` loop has nothing else to do, and gives a sender that is still writing a moment to finish.
  bool collect(bool patient) noexcept {
    if (reading_ != nullptr) return true;
    return has_lanes() ? collect_with_lanes(patient) : begin_reading(shared_.take_snapshot() != 0);
  }

  /// The next message of the snapshot, or null. It stays valid until the next call.
  message* next() noexcept {
    while (reading_ != nullptr) {
      if (message* letter = reading_->pop()) return letter;
      read_next_queue();
    }
    return nullptr;
  }

  /// Marks the loop asleep until `wake_at`, unless there is a message. Gives the number of this sleep.
  std::optional<std::uint64_t> try_sleep(instant wake_at) noexcept;
  void wake_up() noexcept;

  /// Stops all further messages, unless there is one. On success nobody is ringing any more.
  bool try_close() noexcept;

 private:
  static constexpr std::uint64_t messages_before_lane_is_made = 32;
  static constexpr std::uint64_t streak_that_opens_lane = 256;

  static void attach_lane(void* bytes) noexcept;

  [[nodiscard]] bool has_lanes() const noexcept { return lanes_ != nullptr; }
  [[nodiscard]] std::uint64_t in_lanes() const noexcept {
    std::uint64_t waiting = 0;
    for (const lane* each = lanes_; each != nullptr; each = each->next) waiting += each->queue.size();
    return waiting;
  }

  [[nodiscard]] lane* own_lane() const noexcept {
    return index_ < own_routes.size() ? own_routes[index_].express.get() : nullptr;
  }
  [[nodiscard]] route* find_route() const noexcept;
  void open_lane_for_stream(route& sender) noexcept;
  bool claim_ring(instant due) noexcept;
  void ring() noexcept;

  bool collect_with_lanes(bool patient) noexcept;
  void let_streams_build_up() const noexcept;
  bool begin_reading(bool anything) noexcept {
    if (!anything) return false;
    reading_lane_ = lanes_;
    reading_ = has_lanes() ? &lanes_->queue : &shared_;
    return true;
  }
  void read_next_queue() noexcept;
  void detach_exhausted_lanes() noexcept;
  bool close_lanes() noexcept;

  // Read by every sender, and rarely written.
  const std::size_t index_;
  executor_host* host_ = nullptr;
  std::atomic<loop_state> state_{loop_state::not_started};  ///< Changed under the lock.

  alignas(contention_span) spin_lock lock_;
  bool asleep_ = false;
  bool closed_ = false;
  instant wake_at_;
  std::uint64_t sleeps_ = 0;
  std::uint64_t rings_ = 0;
  std::uint64_t received_ = 0;  ///< All messages, except those that attached lanes have not `counted`.
  std::atomic<unsigned> ringers_{0};

  message_queue shared_;

  // The loop's own.
  alignas(contention_span) lane* lanes_ = nullptr;  ///< Changed under the lock, so that `count` can walk it.
  lane* reading_lane_ = nullptr;
  message_queue* reading_ = nullptr;
};

}  // namespace gyre::detail
