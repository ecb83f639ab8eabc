#pragma once

#include <gyre/core/counter.hpp>
#include <gyre/core/executor.hpp>
#include "core/prefetch.hpp"

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <source_location>

namespace gyre::detail {

/// Two cache lines, because processors fetch them in pairs.
inline constexpr std::size_t contention_span = 128;

/// What travels through an inbox: a packed callable or, if there is no function, the address of a piece of work.
struct message {
  packed_function function;
  std::source_location site;
  std::array<word, 3> bytes;

  static message carrying(work& item, const void* frame) noexcept {
    return {nullptr, {}, {std::bit_cast<word>(&item), std::bit_cast<word>(frame), 0}};
  }
  static message about(packed_function function, void* subject) noexcept {
    return {function, {}, {std::bit_cast<word>(subject), 0, 0}};
  }

  [[nodiscard]] work& item() const noexcept { return *std::bit_cast<work*>(bytes[0]); }
};

/// An unbounded queue of messages from one producer to one consumer, in a chain of chunks.
///
/// The consumer works from a snapshot of the producer's count, so while there is a backlog the two share no cache line.
class message_queue {
 public:
  /// It begins with a spare chunk. So `grow` fails only until the consumer has caught up, even with no memory.
  message_queue();
  message_queue(message_queue&&) = delete;
  ~message_queue();

  // For the producer.

  [[nodiscard]] bool full() const noexcept { return write_ == write_chunk_->slots.end(); }

  /// Adds a chunk to a queue that is `full`. False if there is no memory.
  bool grow() noexcept;

  [[gnu::always_inline]] void push(const message& letter) noexcept {
    prefetch_for_writing(std::bit_cast<word>(write_) + write_ahead * sizeof(message));
    // Word by word. A wide copy of a message that was just built would wait for all earlier stores to reach the cache.
    message& slot = *write_++;
    slot.function = letter.function;
    slot.site = letter.site;
    slot.bytes = {letter.bytes[0], letter.bytes[1], letter.bytes[2]};
    // Release publishes the message, and the chunk that it may be the first of.
    pushed_.store(pushed_.load(std::memory_order_relaxed) + 1, std::memory_order_release);
  }

  // For the consumer.

  /// How many messages are waiting, whether or not they are in the snapshot.
  [[nodiscard]] std::uint64_t size() const noexcept { return pushed() - popped_.get(); }

  [[nodiscard]] bool has_more_than_snapshot() const noexcept { return pushed() != snapshot_end_; }

  /// While spinning: fetches the next message along with the count that announces it, rather than after that.
  void anticipate() const noexcept { __builtin_prefetch(read_); }

  std::uint64_t take_snapshot() noexcept {
    snapshot_end_ = pushed();
    return snapshot_end_ - popped();
  }
  void drop_snapshot() noexcept { snapshot_end_ = popped(); }

  /// The next message of the snapshot, or null. It stays valid until the next call.
  message* pop() noexcept {
    const std::uint64_t number = popped();
    if (number == snapshot_end_) return nullptr;
    if (read_ == warmed_) look_ahead();
    popped_.set(number + 1);
    if (warmed_ != warm_limit_) warm_up(*warmed_++);
    return read_++;
  }

  // For any thread.

  [[nodiscard]] std::uint64_t pushed() const noexcept { return pushed_.load(std::memory_order_acquire); }
  [[nodiscard]] std::uint64_t popped() const noexcept { return popped_.get(); }

 private:
  static constexpr std::size_t write_ahead = 24;
  static constexpr std::ptrdiff_t read_ahead = 12;
  static constexpr unsigned max_spares = 16;

  struct chunk {
    std::array<message, 192> slots;
    chunk* next = nullptr;
  };

  /// Work from another core is not in this one's cache. Fetching several at once hides most of the wait.
  static void warm_up(const message& coming) noexcept;

  /// Begins on the part of the snapshot that lies in one chunk.
  void look_ahead() noexcept;
  void leave_chunk() noexcept;

  alignas(contention_span) message* write_;
  chunk* write_chunk_;

  alignas(contention_span) std::atomic<std::uint64_t> pushed_{0};

  alignas(contention_span) message* read_;
  chunk* read_chunk_;
  message* warmed_;      ///< The messages from `read_` up to this have been warmed up,
  message* warm_limit_;  ///< and those up to this are known to be there.
  std::uint64_t snapshot_end_ = 0;
  counter popped_;

  /// Used chunks on their way back to the producer. With one pusher and one popper the stack needs no tags.
  alignas(contention_span) std::atomic<chunk*> spares_{nullptr};
  std::atomic<unsigned> spare_count_;
};

inline void message_queue::warm_up(const message& coming) noexcept {
  if (coming.function != nullptr) return;
  // The part of a strand that a switch touches, and the head of its frame. More would take lines from their neighbours.
  prefetch_for_writing(coming.bytes[0] - 16);
  prefetch_for_writing(coming.bytes[0] + 48);
  if (coming.bytes[1] == 0) return;
  prefetch_for_writing(coming.bytes[1]);
  prefetch_for_writing(coming.bytes[1] + 64);
  prefetch_for_writing(coming.bytes[1] + 112);
}

}  // namespace gyre::detail
