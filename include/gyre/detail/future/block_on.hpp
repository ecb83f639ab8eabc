#pragma once

#include <gyre/detail/task/basic_wait.hpp>

namespace gyre::detail {

void start_and_block(const char* call, void* wait, bool (*start)(void*, waiter));

/// Runs a wait on a plain thread. The wait must need no loop and no strand, and end by `finish_from_afar`.
/// Throws: `would_deadlock`, naming `call`, on a loop's thread.
template <class W>
decltype(auto) block_on(const char* call, W awaited) {
  start_and_block(call, &awaited, [](void* self, waiter who) { return static_cast<W*>(self)->start(who); });
  return awaited.take();
}

}  // namespace gyre::detail
