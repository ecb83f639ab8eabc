// What one loop knows of its strands. It is for the loop's thread, but for the count.
#pragma once

#include <gyre/detail/base/counter.hpp>
#include <gyre/detail/base/list.hpp>
#include <gyre/detail/executor/executor.hpp>

#include <memory>

namespace gyre::detail {

class strand;
struct absence;

struct strand_table {
  static strand_table& of(executor& loop) noexcept;

  [[nodiscard]] bool any_live() const noexcept { return !residents.empty() || !absences.empty(); }

  /// Cancels every strand that is live here, and from now on every one that begins or arrives.
  void cancel_all() noexcept;

  /// Whether there is room on the thread's stack to start or cancel a child in place.
  [[nodiscard]] bool may_nest() const noexcept { return nesting < 16; }

  strand* running = nullptr;
  bool go_on = false;  ///< The running strand has moved to another frame, which is to be resumed at once.
  bool stopping = false;
  unsigned nesting = 0;
  unsigned calls_in_place = 0;

  list<strand> residents;  ///< The strands that are on this loop.
  list<absence> absences;  ///< The strands that left it and must return.
  counter resident_count;
};

struct executor_with_strands final : executor {
  /// Every executor is made here. It is recycled when the last pointer to it goes.
  static std::shared_ptr<executor> acquire(executor_host& host, settings chosen);

  strand_table strands;
};

inline strand_table& strand_table::of(executor& loop) noexcept {
  return static_cast<executor_with_strands&>(loop).strands;
}

}  // namespace gyre::detail
