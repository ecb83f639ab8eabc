#include "memory/slabs.hpp"

#include <gyre/detail/base/list.hpp>
#include <gyre/detail/base/spin_lock.hpp>
#include "base/immortal.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <utility>

namespace gyre::detail {
namespace {

constexpr std::size_t slab_alignment = std::size_t{32} * 1024;

/// The heap puts a header before each slab. Leaving room for the next one's lets slabs lie side by side.
constexpr std::size_t slab_bytes = slab_alignment - 2 * sizeof(void*);

/// The head of a slab. The blocks follow it. Free ones hold nothing, so their pages can be given back.
class alignas(64) slab : public list_node {
 public:
  static slab& make(std::size_t block_size) {
    void* memory = nullptr;  // Not from operator new, which would round the size up to the alignment.
    if (posix_memalign(&memory, slab_alignment, slab_bytes) != 0) throw std::bad_alloc();
    return *new (memory) slab(block_size);
  }
  void destroy() noexcept { std::free(this); }

  static slab& holding(const free_block* block) noexcept {
    return *std::bit_cast<slab*>(std::bit_cast<std::uintptr_t>(block) & ~(slab_alignment - 1));
  }

  [[nodiscard]] bool exhausted() const noexcept { return lent_count_ == capacity_; }
  [[nodiscard]] bool unused() const noexcept { return lent_count_ == 0; }

  /// Lends the lowest free blocks.
  block_chain take(std::size_t most) noexcept {
    const std::size_t length = std::min(most, capacity_ - lent_count_);
    free_block head{};
    free_block* last = &head;
    for (std::size_t taken = 0, place = 0; taken < length; ++place) {
      std::uint64_t free = ~lent_[place];
      for (; free != 0 && taken < length; free &= free - 1, ++taken) {
        const std::size_t number = place * word_bits + static_cast<std::size_t>(std::countr_zero(free));
        last = last->next = new (blocks() + number * block_size_) free_block;
      }
      lent_[place] = ~free;
    }
    last->next = nullptr;
    lent_count_ += length;
    return {head.next, length};
  }

  void take_back(const free_block* block) noexcept {
    const std::uint32_t number =
        static_cast<std::uint32_t>(reinterpret_cast<const std::byte*>(block) - blocks()) / block_size_;
    lent_[number / word_bits] &= ~(std::uint64_t{1} << number % word_bits);
    --lent_count_;
  }

  /// Gives the system every page that no lent block touches.
  void release_free_pages() noexcept {
    static const auto page = static_cast<std::uintptr_t>(getpagesize());
    const auto address_of = [this](std::size_t number) {
      return std::bit_cast<std::uintptr_t>(blocks() + number * block_size_);
    };
    for (std::size_t first_free = 0, number = 0; number <= capacity_; ++number) {
      if (number < capacity_ && (lent_[number / word_bits] >> number % word_bits & 1) == 0) continue;
      const std::uintptr_t start = (address_of(std::exchange(first_free, number + 1)) + page - 1) & ~(page - 1);
      const std::uintptr_t end = address_of(number) & ~(page - 1);
      if (start < end) madvise(std::bit_cast<void*>(start), end - start, MADV_DONTNEED);
    }
  }

  unsigned trimmed_in = 0;  ///< The number of the last trim that has seen it.

 private:
  static constexpr std::size_t word_bits = 64;

  explicit slab(std::size_t block_size) noexcept
      : block_size_(static_cast<std::uint32_t>(block_size)), capacity_((slab_bytes - head_size()) / block_size) {}

  [[nodiscard]] std::size_t head_size() const noexcept {
    const std::size_t alignment = size_classes::alignment_of(block_size_);
    return (sizeof(slab) + alignment - 1) & ~(alignment - 1);
  }

  std::byte* blocks() noexcept { return reinterpret_cast<std::byte*>(this) + head_size(); }

  std::uint32_t block_size_;
  std::size_t capacity_;
  std::size_t lent_count_ = 0;
  std::array<std::uint64_t, slab_alignment / size_classes::size_of(size_classes::class_of(1)) / word_bits> lent_{};
};

/// The slabs of one size class that have blocks to give.
struct alignas(64) open_slabs {
  spin_lock lock;  ///< Guards every slab of the class.
  list<slab> slabs;
  unsigned trims = 0;
};

open_slabs& slabs_of(std::size_t size_class) {
  return immortal<std::array<open_slabs, size_classes::fine_count>>()[size_class];
}

}  // namespace

block_chain take_blocks(std::size_t size_class, std::size_t most) {
  const std::size_t size = size_classes::size_of(size_class);
  if (size_class >= size_classes::fine_count) return {new (::operator new(size)) free_block{}, 1};

  open_slabs& open = slabs_of(size_class);
  for (slab* added = nullptr;; added = &slab::make(size)) {
    const spin_guard guard(open.lock);
    if (added != nullptr) open.slabs.push_back(*added);
    if (open.slabs.empty()) continue;
    slab& source = open.slabs.back();
    const block_chain taken = source.take(most);
    if (source.exhausted()) source.unlink();
    return taken;
  }
}

void give_blocks_back(std::size_t size_class, free_block* first) noexcept {
  if (size_class >= size_classes::fine_count) {
    while (first != nullptr) ::operator delete(std::exchange(first, first->next));
  }
  if (first == nullptr) return;

  list<slab> unused;
  {
    open_slabs& open = slabs_of(size_class);
    const spin_guard guard(open.lock);
    while (first != nullptr) {
      slab& home = slab::holding(first);
      if (home.exhausted()) open.slabs.push_back(home);
      home.take_back(std::exchange(first, first->next));
      if (!home.unused()) continue;
      home.unlink();
      unused.push_back(home);
    }
  }
  while (!unused.empty()) unused.pop_front().destroy();
}

void release_free_pages_of_slabs() noexcept {
  for (std::size_t size_class = 0; size_class < size_classes::fine_count; ++size_class) {
    open_slabs& open = slabs_of(size_class);
    // One slab at a time, so that nobody waits long for the lock.
    for (unsigned trim = 0;;) {
      const spin_guard guard(open.lock);
      if (trim == 0) trim = ++open.trims;
      if (open.slabs.empty() || open.slabs.front().trimmed_in >= trim) break;
      slab& next = open.slabs.pop_front();
      next.release_free_pages();
      next.trimmed_in = trim;
      open.slabs.push_back(next);
    }
  }
}

}  // namespace gyre::detail
