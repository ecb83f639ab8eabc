// Memory for frames, strands and queue nodes, from a free list for each thread and size. Any thread may free a block.
#pragma once

#include <gyre/detail/base/thread_context.hpp>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <new>

namespace gyre::detail {

namespace size_classes {

inline constexpr std::size_t fine_step = 16;
inline constexpr std::size_t fine_count = 64;
inline constexpr std::size_t coarse_step = 512;
inline constexpr std::size_t class_count = 96;

constexpr std::size_t size_of(std::size_t size_class) noexcept {
  const std::size_t fine = size_class < fine_count ? size_class + 1 : fine_count;
  return fine * fine_step + (size_class + 1 - fine) * coarse_step;
}

inline constexpr std::size_t largest_fine = size_of(fine_count - 1);

/// The most that an object of this size can be aligned. Blocks of the fine classes are.
constexpr std::size_t alignment_of(std::size_t size) noexcept { return size & (~size + 1); }

constexpr std::size_t class_of(std::size_t size) noexcept {
  if (size <= size_of(1)) return 1;  // Smaller blocks would take a longer bitmap in each slab.
  if (size <= largest_fine) return (size - 1) / fine_step;
  return fine_count + (size - largest_fine - 1) / coarse_step;
}

inline constexpr std::size_t largest = size_of(class_count - 1);

}  // namespace size_classes

struct free_block {
  free_block* next;
  free_block* next_batch;  ///< In the central cache.
};

/// One thread's free blocks of one size.
struct free_list {
  void* pop() noexcept {
    free_block* taken = first;
    first = taken->next;
    ++room;
    return taken;
  }
  void push(void* memory) noexcept {
    auto* freed = new (memory) free_block;
    freed->next = first;
    first = freed;
    --room;
  }

  free_block* first = nullptr;
  std::size_t room = 0;  ///< How many more blocks make `first` a whole batch.
};

/// By size class. Until the thread has its own, these are lists with neither blocks nor room.
extern GYRE_THREAD_LOCAL free_list* own_free_lists;

[[nodiscard]] void* refill_and_allocate(std::size_t size_class);
void make_room_and_free(void* block, std::size_t size_class) noexcept;

[[nodiscard]] GYRE_USES_THREAD_LOCAL inline void* allocate_in_class(std::size_t size_class) {
  free_list& own = own_free_lists[size_class];
  if (own.first == nullptr) [[unlikely]] {
    return refill_and_allocate(size_class);
  }
  return own.pop();
}

GYRE_USES_THREAD_LOCAL inline void deallocate_in_class(void* block, std::size_t size_class) noexcept {
  free_list& own = own_free_lists[size_class];
  if (own.room == 0) [[unlikely]] {
    return make_room_and_free(block, size_class);
  }
  own.push(block);
}

/// Gives the system back all that the threads do not keep for themselves. It may take milliseconds.
void trim_pool() noexcept;

/// Makes `new` of a derived class, or of its coroutine's frame, use the pool.
struct pooled {
  // NOLINTNEXTLINE(misc-new-delete-overloads): the pool needs the size, so there is no unsized delete
  [[gnu::always_inline]] static void* operator new(std::size_t size) {
    return size <= size_classes::largest ? allocate_in_class(size_classes::class_of(size)) : ::operator new(size);
  }
  [[gnu::always_inline]] static void operator delete(void* block, std::size_t size) noexcept {
    if (size > size_classes::largest) return ::operator delete(block);
    deallocate_in_class(block, size_classes::class_of(size));
  }
};

/// Makes a coroutine's frame use the pool, and aligns it to `Least` or more.
///
/// Compilers lay a frame out for its most aligned member, but ask only for its size. With g++ that is a multiple of the
/// alignment, so the size tells. With clang it need not be, so every frame is aligned for the widest vector.
template <std::size_t Least = 1>
class pooled_frame {
 public:
  // NOLINTNEXTLINE(misc-new-delete-overloads): as in `pooled`
  [[gnu::always_inline]] static void* operator new(std::size_t size) {
    const std::size_t padding = padding_for(rounded(size));
    auto* const block = static_cast<std::byte*>(pooled::operator new(rounded(size) + padding));
    if (padding == 0) return block;
    std::byte* const frame = block + (padding - std::bit_cast<std::uintptr_t>(block) % padding);
    std::memcpy(frame - sizeof block, static_cast<const void*>(&block), sizeof block);
    return frame;
  }

  [[gnu::always_inline]] static void operator delete(void* frame, std::size_t size) noexcept {
    const std::size_t padding = padding_for(rounded(size));
    if (padding != 0) {
      std::memcpy(static_cast<void*>(&frame), static_cast<std::byte*>(frame) - sizeof frame, sizeof frame);
    }
    pooled::operator delete(frame, rounded(size) + padding);
  }

 private:
#if defined(__clang__)
  static constexpr std::size_t least = Least > 64 ? Least : 64;
#else
  static constexpr std::size_t least = Least;
#endif
  static constexpr std::size_t most = least > 4096 ? least : 4096;

  static constexpr std::size_t rounded(std::size_t size) noexcept { return (size + least - 1) / least * least; }

  /// Small blocks are aligned as it is. A larger frame stands behind some padding, which ends in the block's address.
  static constexpr std::size_t padding_for(std::size_t size) noexcept {
    const std::size_t alignment = size_classes::alignment_of(size);
    if (size <= size_classes::largest_fine || alignment <= size_classes::fine_step) return 0;
    return alignment < most ? alignment : most;
  }
};

/// `pooled` for objects that hold users' values, which may be over-aligned.
struct pooled_object : pooled {
  using pooled::operator new;
  using pooled::operator delete;
  static void* operator new(std::size_t size, std::align_val_t alignment) { return ::operator new(size, alignment); }
  static void operator delete(void* block, std::align_val_t alignment) noexcept { ::operator delete(block, alignment); }
};

/// The same for a standard container.
template <class T>
struct pooled_allocator {
  using value_type = T;
  static constexpr bool is_over_aligned = alignof(T) > size_classes::fine_step;

  pooled_allocator() = default;
  template <class Other>
  pooled_allocator(pooled_allocator<Other> /*other*/) noexcept {}

  static T* allocate(std::size_t count) {
    return is_over_aligned ? std::allocator<T>().allocate(count)
                           : static_cast<T*>(pooled::operator new(count * sizeof(T)));
  }
  static void deallocate(T* first, std::size_t count) noexcept {
    is_over_aligned ? std::allocator<T>().deallocate(first, count) : pooled::operator delete(first, count * sizeof(T));
  }
  bool operator==(const pooled_allocator&) const = default;
};

}  // namespace gyre::detail
