#pragma once

#include <gyre/base/clock.hpp>
#include <gyre/detail/base/list.hpp>
#include <gyre/detail/executor/executor.hpp>

#include <string>

namespace gyre::detail {

/// An entry of a loop's timer wheel. It is armed while it is linked.
struct timer : list_node {
  using firing = void (*)(timer&) noexcept;

  explicit timer(firing action) noexcept : fire(action) {}

  instant deadline;
  firing fire;  ///< Called by the loop. It must be brief, and queue anything else as work.
};

// For the thread of `loop`.

void arm(executor& loop, timer& entry, instant deadline) noexcept;

/// False if the timer was not armed.
bool disarm(executor& loop, timer& entry) noexcept;

/// When a deadline comes, in words such as `in 1.500 s`.
std::string describe_deadline(instant deadline);

}  // namespace gyre::detail
