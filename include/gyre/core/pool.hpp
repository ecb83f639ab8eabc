#pragma once

#include <cstddef>
#include <new>

namespace gyre::detail {

namespace size_classes {

inline constexpr std::size_t fine_step = 16;
inline constexpr std::size_t fine_count = 64;
inline constexpr std::size_t coarse_step = 512;
inline constexpr std::size_t class_count = 96;
inline constexpr std::size_t heap_header = 8;  // Sizes of 16n + 8 fill the heap's blocks exactly.

constexpr std::size_t size_of(std::size_t size_class) noexcept {
  const std::size_t fine = size_class < fine_count ? size_class + 1 : fine_count;
  return fine * fine_step + heap_header + (size_class + 1 - fine) * coarse_step;
}

constexpr std::size_t class_of(std::size_t size) noexcept {
  constexpr std::size_t largest_fine = size_of(fine_count - 1);
  if (size <= size_of(0)) return 0;
  if (size <= largest_fine) return (size - heap_header - 1) / fine_step;
  return fine_count + (size - largest_fine - 1) / coarse_step;
}

inline constexpr std::size_t largest = size_of(class_count - 1);

}  // namespace size_classes

[[nodiscard]] void* allocate_in_class(std::size_t size_class);
void deallocate_in_class(void* block, std::size_t size_class) noexcept;

/// Gives memory back to the system if a burst has left much of it in the pool. It may take
/// milliseconds, so it is for a moment when the process is idle.
void trim_pool_after_burst() noexcept;

/// Memory for frames and queue nodes, from bounded per-thread free lists. Any thread may free a block.
[[nodiscard]] inline void* allocate(std::size_t size) {
  return size <= size_classes::largest ? allocate_in_class(size_classes::class_of(size)) : ::operator new(size);
}

inline void deallocate(void* block, std::size_t size) noexcept {
  if (size > size_classes::largest) return ::operator delete(block);
  deallocate_in_class(block, size_classes::class_of(size));
}

/// Makes `new` of a derived class, or of its coroutine's frame, use the pool.
struct pooled {
  // NOLINTNEXTLINE(misc-new-delete-overloads): the pool needs the size, so there is no unsized delete
  static void* operator new(std::size_t size) { return allocate(size); }
  static void operator delete(void* block, std::size_t size) noexcept { deallocate(block, size); }
};

/// The same for objects that hold users' values, which may be over-aligned.
struct pooled_object : pooled {
  using pooled::operator new;
  using pooled::operator delete;
  static void* operator new(std::size_t size, std::align_val_t alignment) { return ::operator new(size, alignment); }
  static void operator delete(void* block, std::align_val_t alignment) noexcept { ::operator delete(block, alignment); }
};

}  // namespace gyre::detail
