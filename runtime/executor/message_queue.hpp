// An unbounded queue from any number of senders to one reader, in a chain of chunks.
//
// A sender claims the next position with one compare-and-swap, fills that slot and stamps it. Positions are the one
// order of all messages, so a message that was sent before another, on whatever threads, is read first. The reader
// watches the stamps, and leaves the senders' cache line alone.
//
// `try_push` gives up at the end of a chunk, and while the queue is *gated*. What remains is done under a lock that the
// owner holds: adding a chunk, pushing through the gate, and opening or shutting it.
#pragma once

#include <gyre/detail/base/counter.hpp>
#include <gyre/detail/base/spin_lock.hpp>
#include <gyre/detail/executor/executor.hpp>
#include "base/prefetch.hpp"

#include <algorithm>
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

class message_queue {
 public:
  /// It begins gated, and with a spare chunk. So even with no memory, `make_room` fails only until the reader has
  /// caught up.
  message_queue();
  message_queue(message_queue&&) = delete;
  ~message_queue();

  // For any thread.

  [[gnu::always_inline]] bool try_push(const message& sent) noexcept {
    // A chunk is added only once the last is full, so if the claim succeeds, this chunk is the one that it is in.
    for (std::uint64_t tail = tail_.load(std::memory_order_acquire);
         (tail & gated) == 0 && tail / step < room_.load(std::memory_order_acquire);) {
      chunk* const last = last_chunk_.load(std::memory_order_acquire);
      if (tail_.compare_exchange_weak(tail, tail + step, std::memory_order_acq_rel)) [[likely]] {
        last->fill(tail / step, sent);
        return true;
      }
    }
    return false;
  }

  /// How many positions have been claimed, and how many messages read.
  [[nodiscard]] std::uint64_t pushed() const noexcept { return tail_.load(std::memory_order_acquire) / step; }
  [[nodiscard]] std::uint64_t popped() const noexcept { return popped_.get(); }

  [[nodiscard]] bool is_full() const noexcept { return pushed() == room_.load(std::memory_order_relaxed); }

  // Under the owner's lock.

  /// Adds a chunk if the last is full. False if there is no memory.
  bool make_room() noexcept;
  void set_gated(bool shut) noexcept;
  [[nodiscard]] bool is_gated() const noexcept { return (tail_.load(std::memory_order_relaxed) & gated) != 0; }

  /// For the one thread that may, and only if the queue is not full.
  [[gnu::always_inline]] void push_through_gate(const message& sent) noexcept {
    const std::uint64_t position = pushed();
    tail_.store((position + 1) * step + gated, std::memory_order_release);
    last_chunk_.load(std::memory_order_relaxed)->fill(position, sent);
  }

  // For the reader.

  /// Whether nothing has been claimed that has not been read. It takes the senders' cache line.
  [[nodiscard]] bool empty() const noexcept { return pushed() == popped(); }

  /// The next message, or null if its sender has yet to stamp it.
  [[nodiscard]] const message* front() noexcept {
    if (popped() == read_limit_ && !enter_next_chunk()) [[unlikely]] {
      return nullptr;
    }
    return first_chunk_->find(popped());
  }

  /// For a queue that has a front: how many messages to read before asking again. A `patient` reader has nothing else
  /// to do, and gives a sender that is still writing a moment to finish.
  std::uint64_t take_batch(bool patient) noexcept {
    if (batch_end_ <= popped())
      batch_end_ = first_chunk_->find(popped() + 1) == nullptr ? popped() + 1 : end_of_stream(patient);
    return batch_end_ - popped();
  }

  void pop() noexcept { popped_.add(); }

  /// Starts fetching the work of the next few messages. It comes from another core, and so is not in this one's cache.
  void warm_up() noexcept {
    for (warmed_ = std::max(warmed_, popped()); warmed_ < std::min(popped() + read_ahead, batch_end_); ++warmed_) {
      const message* coming = first_chunk_->find(warmed_);
      if (coming == nullptr) return;
      if (coming->function != nullptr) continue;
      prefetch_for_writing(coming->bytes[0], hot_bytes_of_work);
      if (coming->bytes[1] != 0) prefetch_for_writing(coming->bytes[1], hot_bytes_of_frame);
    }
  }

 private:
  static constexpr std::uint64_t gated = 1;
  static constexpr std::uint64_t step = 2;
  static constexpr std::size_t chunk_length = 256;
  static constexpr std::size_t write_ahead = 24;
  static constexpr std::size_t read_ahead = 12;
  // What a switch touches. More would take cache lines from their neighbours.
  static constexpr std::size_t hot_bytes_of_work = 80;
  static constexpr std::size_t hot_bytes_of_frame = 128;
  static constexpr unsigned max_spares = 8;

  struct chunk {
    struct slot {
      message contents;
      std::atomic<std::uint64_t> stamp{0};  ///< The position of the contents, plus one. Release publishes them.
    };

    [[gnu::always_inline]] void fill(std::uint64_t position, const message& sent) noexcept {
      slot& claimed = slots[position % chunk_length];
      prefetch_for_writing(std::bit_cast<word>(&claimed) + write_ahead * sizeof(slot));
      // Word by word. A wide copy of a message that was just built would wait for all earlier stores to reach the
      // cache.
      claimed.contents.function = sent.function;
      claimed.contents.site = sent.site;
      claimed.contents.bytes = {sent.bytes[0], sent.bytes[1], sent.bytes[2]};
      claimed.stamp.store(position + 1, std::memory_order_release);
    }

    [[nodiscard]] const message* find(std::uint64_t position) const noexcept {
      const slot& wanted = slots[position % chunk_length];
      return wanted.stamp.load(std::memory_order_acquire) == position + 1 ? &wanted.contents : nullptr;
    }

    std::array<slot, chunk_length> slots;
    std::atomic<chunk*> next{nullptr};
  };

  bool enter_next_chunk() noexcept;
  [[nodiscard]] std::uint64_t end_of_stream(bool patient) const noexcept;

  alignas(contention_span) std::atomic<std::uint64_t> tail_{gated};  ///< The next position in steps, and the gate.
  std::atomic<std::uint64_t> room_{chunk_length};                    ///< Where the last chunk ends. Stored after it.
  std::atomic<chunk*> last_chunk_;

  alignas(contention_span) chunk* first_chunk_;
  std::uint64_t read_limit_ = chunk_length;
  std::uint64_t batch_end_ = 0;
  std::uint64_t warmed_ = 0;
  counter popped_;

  alignas(contention_span) spin_lock spares_lock_;
  chunk* spares_;
  unsigned spare_count_ = 1;
};

}  // namespace gyre::detail
