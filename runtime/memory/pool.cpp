// A thread keeps at most two batches of a size class. Beyond that, whole batches go to a central cache, from which
// threads that allocate more than they free take them, and beyond the central cache's limit back to their slabs. While
// the central cache holds much, a thread watches it, and gives back to the system what nobody has needed for a while.

#include <gyre/detail/memory/pool.hpp>

#include <gyre/detail/base/counter.hpp>
#include <gyre/detail/base/spin_lock.hpp>
#include "memory/slabs.hpp"
#include "os/blocking.hpp"
#include "os/thread_owned.hpp"
#include "os/threads.hpp"

#include <malloc.h>

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <utility>

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define GYRE_ADDRESS_SANITIZER
#endif
#endif

namespace gyre::detail {
namespace {

// Reused blocks would hide a use after free from the sanitizer.
#if defined(__SANITIZE_ADDRESS__) || defined(GYRE_ADDRESS_SANITIZER)
constexpr bool pooling = false;
#else
constexpr bool pooling = true;
#endif

constexpr std::size_t kibibyte = 1024;
constexpr std::size_t central_limit = 16 * kibibyte * kibibyte;
constexpr std::size_t central_limit_at_rest = 2 * kibibyte * kibibyte;
constexpr std::chrono::milliseconds time_until_surplus{250};

using size_classes::class_count;
using size_classes::size_of;

constexpr std::align_val_t unpooled_alignment(std::size_t size_class) {
  return std::align_val_t{size_classes::alignment_of(size_of(size_class))};
}

constexpr std::size_t longest_batch = 64;

constexpr std::size_t batch_length(std::size_t size_class) {
  return std::clamp<std::size_t>(16 * kibibyte / size_of(size_class), 2, longest_batch);
}

class central_cache {
 public:
  void put(std::size_t size_class, free_block* batch) noexcept {
    if (bytes_.get() >= central_limit) return give_blocks_back(size_class, batch);
    const spin_guard guard(lock_);
    bytes_.add(batch_bytes(size_class));
    batch->next_batch = batches_[size_class].load(std::memory_order_relaxed);
    batches_[size_class].store(batch, std::memory_order_relaxed);
  }

  [[nodiscard]] bool holds_much() const noexcept { return bytes_.get() > central_limit_at_rest; }

  /// Whether it has held much all the time since the last call.
  bool has_surplus() noexcept {
    const spin_guard guard(lock_);
    return std::exchange(least_bytes_, bytes_.get()) > central_limit_at_rest;
  }

  free_block* take(std::size_t size_class) noexcept {
    if (batches_[size_class].load(std::memory_order_relaxed) == nullptr) return nullptr;
    const spin_guard guard(lock_);
    free_block* batch = batches_[size_class].load(std::memory_order_relaxed);
    if (batch != nullptr) {
      bytes_.subtract(batch_bytes(size_class));
      least_bytes_ = std::min(least_bytes_, bytes_.get());
      batches_[size_class].store(batch->next_batch, std::memory_order_relaxed);
    }
    return batch;
  }

 private:
  static std::size_t batch_bytes(std::size_t size_class) { return size_of(size_class) * batch_length(size_class); }

  spin_lock lock_;
  std::uint64_t least_bytes_ = 0;
  counter bytes_;                                                // Changed under the lock.
  std::array<std::atomic<free_block*>, class_count> batches_{};  // Atomic only for the look before the lock.
};

constinit central_cache shared_cache;
constinit std::atomic<bool> is_watched{false};

void watch_for_surplus() noexcept {
  do {
    while (shared_cache.holds_much()) {
      if (shared_cache.has_surplus()) trim_pool();
      pause_thread(time_until_surplus);
    }
    is_watched = false;
  } while (shared_cache.holds_much() && !is_watched.exchange(true));
}

void start_watching() noexcept {
  if (is_watched || is_watched.exchange(true)) return;
  try {
    start_detached_thread("gyre-trim", runs_code_of::gyre, &watch_for_surplus);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the pool then keeps what it has, up to its limit
  }
}

using free_lists = std::array<free_list, class_count>;

constinit free_lists bare_lists{};

GYRE_THREAD_LOCAL bool cache_is_gone = false;

/// All that one thread keeps.
struct thread_cache {
  thread_cache() noexcept {
    for (std::size_t size_class = 0; size_class < class_count; ++size_class) {
      lists[size_class].room = batch_length(size_class);
    }
    own_free_lists = lists.data();
  }
  thread_cache(thread_cache&&) = delete;
  ~thread_cache() {
    own_free_lists = bare_lists.data();
    cache_is_gone = true;
    for (std::size_t size_class = 0; size_class < class_count; ++size_class) {
      give_blocks_back(size_class, lists[size_class].first);
      give_blocks_back(size_class, whole_batches[size_class]);
    }
  }

  free_lists lists;
  std::array<free_block*, class_count> whole_batches{};
};

/// Null while the thread's destructors run, or if there was no memory for it.
thread_cache* own_cache() noexcept { return cache_is_gone ? nullptr : thread_owned<thread_cache>(); }

}  // namespace

GYRE_THREAD_LOCAL free_list* own_free_lists = bare_lists.data();

void* refill_and_allocate(std::size_t size_class) {
  if (!pooling) return ::operator new(size_of(size_class), unpooled_alignment(size_class));
  thread_cache* own = own_cache();
  if (own == nullptr) return take_blocks(size_class, 1).first;

  const std::size_t length = batch_length(size_class);
  block_chain batch{std::exchange(own->whole_batches[size_class], nullptr), length};
  if (batch.first == nullptr) batch.first = shared_cache.take(size_class);
  if (batch.first == nullptr) batch = take_blocks(size_class, length);
  free_list& refilled = own->lists[size_class] = {batch.first, length - batch.length};
  return refilled.pop();
}

void make_room_and_free(void* block, std::size_t size_class) noexcept {
  if (!pooling) return ::operator delete(block, unpooled_alignment(size_class));
  thread_cache* own = own_cache();
  if (own == nullptr) return give_blocks_back(size_class, new (block) free_block{});

  free_list& full = own->lists[size_class];
  if (full.room == 0) {
    if (free_block* older = std::exchange(own->whole_batches[size_class], full.first)) {
      shared_cache.put(size_class, older);
    }
    full = {nullptr, batch_length(size_class)};
  }
  full.push(block);
  if (shared_cache.holds_much()) start_watching();
}

void trim_pool() noexcept {
  for (std::size_t size_class = 0; size_class < class_count; ++size_class) {
    while (free_block* batch = shared_cache.take(size_class)) give_blocks_back(size_class, batch);
  }
  release_free_pages_of_slabs();
#if defined(__GLIBC__)
  malloc_trim(0);  // By itself, glibc gives back only the top of its heap.
#endif
}

}  // namespace gyre::detail
