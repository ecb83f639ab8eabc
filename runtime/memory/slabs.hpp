// Where the pool's blocks come from, and go back to.
//
// Small blocks are cut from slabs, which are aligned to their size, so a block needs no header and costs the heap
// nothing. A slab goes back to the heap with its last block. Larger blocks are the heap's own.
#pragma once

#include <gyre/detail/memory/pool.hpp>

#include <cstddef>

namespace gyre::detail {

struct block_chain {
  free_block* first;
  std::size_t length;
};

/// Gives at least one block, and at most `most`. Throws: `std::bad_alloc`.
block_chain take_blocks(std::size_t size_class, std::size_t most);

/// Takes back a list of blocks, which may be empty.
void give_blocks_back(std::size_t size_class, free_block* first) noexcept;

/// Keeps a few blocks that are in use from holding all the pages of their slabs. It makes many system calls.
void release_free_pages_of_slabs() noexcept;

}  // namespace gyre::detail
