// Loops that shut down as one: a group, or a single loop.
//
// While they drain, each loop that is about to sleep with no live task, and whose quiet period is over, reports the
// number of that sleep. If every loop is then found still in the sleep that it reported, all were quiet together, so no
// work was on its way between them and they can all shut down.
#pragma once

#include <gyre/base/clock.hpp>
#include <gyre/detail/task/wait_queue.hpp>
#include "loop/termination.hpp"

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

namespace gyre::detail {

class engine;

class loop_set : public std::enable_shared_from_this<loop_set> {
 public:
  /// Adds a loop, before the set is used.
  void add(const std::shared_ptr<engine>& loop);

  /// Calls `visit` with each loop that still exists. Those that do not have terminated.
  template <class Visitor>
  void for_each(Visitor visit) const {
    for (const member& each : members_) {
      if (const auto loop = each.loop.lock()) visit(*loop);
    }
  }

  [[nodiscard]] std::shared_ptr<engine> first() const noexcept { return members_.front().loop.lock(); }

  void drain(nanoseconds quiet_period, nanoseconds timeout);
  void shut_down() const noexcept;

  /// Opens when every loop has begun to shut down.
  [[nodiscard]] gate& shutdown_gate() const noexcept { return *shutdown_gate_; }
  [[nodiscard]] termination& end() noexcept { return end_; }

  // For the loops.

  void note_shutdown_began() noexcept;
  void report_quiet(const engine& loop, std::uint64_t sleep) noexcept;

  /// Shuts the loops down if they are draining and all quiet.
  void finish_draining() noexcept;

 private:
  struct member {
    std::weak_ptr<engine> loop;
    std::uint64_t quiet_in_sleep = 0;  ///< Under the mutex.
  };

  std::vector<member> members_;
  std::shared_ptr<gate> shutdown_gate_ = std::make_shared<gate>();
  std::atomic<std::size_t> shutting_down_{0};
  termination end_;
  std::mutex mutex_;
  bool draining_ = false;
};

}  // namespace gyre::detail
