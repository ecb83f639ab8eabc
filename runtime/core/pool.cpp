// Free lists in front of the heap, one for each size class.
//
// A thread keeps at most two batches of a class. Beyond that, whole batches go to a depot, from which threads that
// allocate more than they free take them, and beyond the depot's limit back to the heap.

#include <gyre/core/pool.hpp>

#include <gyre/core/counter.hpp>
#include <gyre/core/spin_lock.hpp>
#include <gyre/core/thread_context.hpp>
#include "core/prefetch.hpp"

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
constexpr std::size_t depot_limit = 16 * kibibyte * kibibyte;
constexpr std::size_t depot_limit_when_idle = 2 * kibibyte * kibibyte;

using size_classes::class_count;
using size_classes::size_of;

constexpr std::size_t longest_batch = 64;
constexpr std::size_t cache_line = 64;

constexpr std::size_t batch_length(std::size_t size_class) {
  return std::clamp<std::size_t>(16 * kibibyte / size_of(size_class), 2, longest_batch);
}

/// On a shelf, blocks form a list. In the depot a batch is a binary tree, with `next` and `other` as the branches: the
/// core that takes it has to fetch every block from the one that freed it, and can fetch a whole level at once.
struct block {
  block* next;
  block* other;
  block* next_batch;
};

void free_all(block* first) noexcept {
  while (first != nullptr) ::operator delete(std::exchange(first, first->next));
}

void turn_into_tree(block* first) noexcept {
  std::array<block*, 2 * longest_batch + 1> blocks{};
  std::size_t count = 0;
  for (; first != nullptr; first = first->next) blocks[count++] = first;
  for (std::size_t index = 0; index < count; ++index) {
    blocks[index]->next = blocks[2 * index + 1];
    blocks[index]->other = blocks[2 * index + 2];
  }
}

void turn_into_list(block* root, std::size_t size_class) noexcept {
  std::array<block*, 2 * longest_batch + 1> blocks{root};
  const std::size_t fetched = std::min(size_of(size_class), 4 * cache_line);
  for (std::size_t index = 0; index < batch_length(size_class); ++index) {
    block& each = *blocks[index];
    for (std::size_t offset = 0; offset < fetched + cache_line - 1; offset += cache_line) {
      prefetch_for_writing(std::bit_cast<std::uintptr_t>(&each) + std::min(offset, fetched - 1));
    }
    blocks[2 * index + 1] = each.next;
    blocks[2 * index + 2] = each.other;
    each.next = blocks[index + 1];
  }
}

class depot {
 public:
  void put(std::size_t size_class, block* batch) noexcept {
    if (bytes_.get() >= depot_limit) return free_all(batch);
    turn_into_tree(batch);
    const spin_guard guard(lock_);
    bytes_.add(batch_bytes(size_class));
    batch->next_batch = batches_[size_class].load(std::memory_order_relaxed);
    batches_[size_class].store(batch, std::memory_order_relaxed);
  }

  [[nodiscard]] bool holds_too_much_for_idling() const noexcept { return bytes_.get() > depot_limit_when_idle; }

  block* take(std::size_t size_class) noexcept {
    block* batch = take_tree(size_class);
    if (batch != nullptr) turn_into_list(batch, size_class);
    return batch;
  }

 private:
  block* take_tree(std::size_t size_class) noexcept {
    if (batches_[size_class].load(std::memory_order_relaxed) == nullptr) return nullptr;
    const spin_guard guard(lock_);
    block* batch = batches_[size_class].load(std::memory_order_relaxed);
    if (batch != nullptr) {
      bytes_.subtract(batch_bytes(size_class));
      batches_[size_class].store(batch->next_batch, std::memory_order_relaxed);
    }
    return batch;
  }

  static std::size_t batch_bytes(std::size_t size_class) { return size_of(size_class) * batch_length(size_class); }

  spin_lock lock_;
  counter bytes_;                                           // Changed under the lock.
  std::array<std::atomic<block*>, class_count> batches_{};  // Atomic only for the look before the lock.
};

constinit depot shared_depot;

struct shelf {
  block* first = nullptr;
  std::size_t room = 0;  ///< How many more blocks make `first` a whole batch.
  block* whole_batch = nullptr;
};

using shelves = std::array<shelf, class_count>;

GYRE_THREAD_LOCAL shelves* own_shelves = nullptr;
GYRE_THREAD_LOCAL bool shelves_are_gone = false;

class shelves_owner {
 public:
  shelves_owner() noexcept {
    for (std::size_t size_class = 0; size_class < class_count; ++size_class) {
      shelves_[size_class].room = batch_length(size_class);
    }
    own_shelves = &shelves_;
  }
  shelves_owner(shelves_owner&&) = delete;
  ~shelves_owner() {
    own_shelves = nullptr;
    shelves_are_gone = true;
    for (const shelf& each : shelves_) {
      free_all(each.first);
      free_all(each.whole_batch);
    }
  }

 private:
  shelves shelves_;
};

/// Null while the thread's destructors run.
shelf* find_shelf(std::size_t size_class) noexcept {
  if (own_shelves == nullptr && !shelves_are_gone) {
    thread_local const auto owner = std::unique_ptr<shelves_owner>(new (std::nothrow) shelves_owner);
  }
  return own_shelves == nullptr ? nullptr : &(*own_shelves)[size_class];
}

void* pop(shelf& from) noexcept {
  block* taken = from.first;
  from.first = taken->next;
  ++from.room;
  return taken;
}

void push(shelf& onto, void* memory) noexcept {
  auto* freed = static_cast<block*>(memory);
  freed->next = std::exchange(onto.first, freed);
  --onto.room;
}

[[gnu::noinline]] void* refill_and_allocate(std::size_t size_class) {
  if (shelf* own = find_shelf(size_class)) {
    own->first = own->whole_batch != nullptr ? std::exchange(own->whole_batch, nullptr) : shared_depot.take(size_class);
    if (own->first != nullptr) {
      own->room = 0;
      return pop(*own);
    }
  }
  return ::operator new(size_of(size_class));
}

[[gnu::noinline]] void make_room_and_free(void* memory, std::size_t size_class) noexcept {
  shelf* own = find_shelf(size_class);
  if (own == nullptr) return ::operator delete(memory);
  if (own->room == 0) {
    if (own->whole_batch != nullptr) shared_depot.put(size_class, own->whole_batch);
    own->whole_batch = std::exchange(own->first, nullptr);
    own->room = batch_length(size_class);
  }
  push(*own, memory);
}

}  // namespace

void trim_pool_after_burst() noexcept {
  if (!shared_depot.holds_too_much_for_idling()) return;
  for (std::size_t size_class = 0; size_class < class_count; ++size_class) {
    while (block* batch = shared_depot.take(size_class)) free_all(batch);
  }
#if defined(__GLIBC__)
  malloc_trim(0);  // By itself, glibc gives back only the top of its heap.
#endif
}

void* allocate_in_class(std::size_t size_class) {
  if (!pooling) return ::operator new(size_of(size_class));
  if (own_shelves == nullptr || (*own_shelves)[size_class].first == nullptr) return refill_and_allocate(size_class);
  return pop((*own_shelves)[size_class]);
}

void deallocate_in_class(void* block, std::size_t size_class) noexcept {
  if (!pooling) return ::operator delete(block);
  if (own_shelves == nullptr || (*own_shelves)[size_class].room == 0) return make_room_and_free(block, size_class);
  push((*own_shelves)[size_class], block);
}

}  // namespace gyre::detail
