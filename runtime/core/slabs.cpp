#include "core/slabs.hpp"

#include <gyre/core/list.hpp>
#include <gyre/core/spin_lock.hpp>
#include "core/immortal.hpp"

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

/// The head of a slab. The blocks follow it.
class alignas(64) slab : public list_node {
 public:
  static slab& make(std::size_t block_size) {
    void* memory = nullptr;  // Not from operator new, which would round the size up to the alignment.
    if (posix_memalign(&memory, slab_alignment, slab_bytes) != 0) throw std::bad_alloc();
    return *new (memory) slab(block_size);
  }
  void destroy() noexcept { std::free(this); }

  static slab* holding(const free_block* block) noexcept {
    return std::bit_cast<slab*>(std::bit_cast<std::uintptr_t>(block) & ~(slab_alignment - 1));
  }

  [[nodiscard]] bool exhausted() const noexcept { return lent_ == capacity_; }
  [[nodiscard]] bool unused() const noexcept { return lent_ == 0; }

  block_chain take(std::size_t most) noexcept {
    const std::size_t length = std::min(most, capacity_ - lent_);
    free_block head{};
    free_block* last = &head;
    std::size_t taken = 0;
    for (; taken < length && returned_ != nullptr; ++taken)
      last = last->next = std::exchange(returned_, returned_->next);
    // With nothing returned, the blocks that are lent are the first ones.
    auto* fresh = reinterpret_cast<std::byte*>(this + 1) + (lent_ + taken) * block_size_;
    for (; taken < length; ++taken, fresh += block_size_) last = last->next = new (fresh) free_block;
    last->next = nullptr;
    lent_ += length;
    return {head.next, length};
  }

  /// Takes back the blocks at the front of a list that are this slab's, and gives the rest of the list.
  free_block* take_back(free_block* first) noexcept {
    free_block* last = first;
    std::size_t count = 1;
    for (; holding(last->next) == this; last = last->next) ++count;
    lent_ -= count;
    return std::exchange(last->next, std::exchange(returned_, first));
  }

 private:
  explicit slab(std::size_t block_size) noexcept
      : block_size_(block_size), capacity_((slab_bytes - sizeof(slab)) / block_size) {}

  std::size_t block_size_;
  std::size_t capacity_;
  std::size_t lent_ = 0;
  free_block* returned_ = nullptr;
};

/// The slabs of one size class that have blocks to give.
struct alignas(64) open_slabs {
  spin_lock lock;  ///< Guards every slab of the class.
  list<slab> slabs;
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
      slab& home = *slab::holding(first);
      if (home.exhausted()) open.slabs.push_back(home);
      first = home.take_back(first);
      if (!home.unused()) continue;
      home.unlink();
      unused.push_back(home);
    }
  }
  while (!unused.empty()) unused.pop_front().destroy();
}

}  // namespace gyre::detail
