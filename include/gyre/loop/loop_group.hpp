#pragma once

#include <gyre/loop/event_loop.hpp>
#include <gyre/loop/loop_options.hpp>
#include <gyre/loop/work_target.hpp>

#include <atomic>
#include <cstddef>
#include <span>

namespace gyre {

/// The CPUs that this thread may run on, or fewer if a cgroup's quota allows less. At least one.
[[nodiscard]] std::size_t usable_cpus();

/// A fixed number of loops that take work in turn and shut down as one.
///
/// While a group drains, all its loops go on until all are quiet together, so shards can still serve each other.
class loop_group final : public work_target {
 public:
  /// The most loops that a group can have.
  static constexpr std::size_t max_size = 4096;

  /// Throws: `std::invalid_argument` for a size or an option that is out of range.
  explicit loop_group(std::size_t size = usable_cpus(), const loop_options& options = {});

  /// Shuts every loop down, and then waits for them all. On any loop's thread it does not wait.
  ~loop_group();

  /// The next loop in turn.
  [[nodiscard]] event_loop& next() noexcept {
    return members_[turn_.fetch_add(1, std::memory_order_relaxed) % members_.size()];
  }

  /// One of the loops. Throws: `std::out_of_range`.
  [[nodiscard]] event_loop& operator[](std::size_t index) const;

  /// The index of the loop whose thread this is. Throws: `std::logic_error` if it is none of them.
  [[nodiscard]] std::size_t this_index() const;

  /// Whether the caller is on the thread of one of the loops.
  [[nodiscard]] bool in_event_loop() const noexcept;

  /// A group is a range of its loops.
  [[nodiscard]] std::size_t size() const noexcept { return members_.size(); }
  [[nodiscard]] event_loop* begin() const noexcept { return members_.data(); }
  [[nodiscard]] event_loop* end() const noexcept { return members_.data() + members_.size(); }

  // Gyre's own.
  detail::executor& next_executor() noexcept override { return next().next_executor(); }

 private:
  std::span<event_loop> members_;
  alignas(64) std::atomic<std::size_t> turn_{0};
};

}  // namespace gyre
