#pragma once

namespace gyre::detail {

/// Whether the kernel offers `fence_all_threads`.
bool can_fence_all_threads() noexcept;

/// Acts as a full fence on every thread of the process, at a cost of microseconds. A protocol that needs a fence on
/// both sides can have its rare side call this, and its common side get by with a compiler barrier.
void fence_all_threads() noexcept;

}  // namespace gyre::detail
