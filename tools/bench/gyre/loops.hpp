// Loops that are running before the clock starts, and timing on them.

#pragma once

#include "../task_workloads.hpp"

#include <gyre/gyre.hpp>

#include <vector>

namespace bench {

class started_loops {
 public:
  explicit started_loops(std::size_t size, const gyre::loop_options& options = {}) : loops_(size, options) {
    for (auto& loop : loops_) loop.submit([] {}).get();
  }
  explicit started_loops(from caller) : started_loops(caller == from::remote ? 2 : 1) {}

  /// The same loop, if there is only one.
  [[nodiscard]] gyre::event_loop& home() { return loops_[0]; }
  [[nodiscard]] gyre::event_loop& away() { return loops_[loops_.size() - 1]; }
  [[nodiscard]] gyre::loop_group& all() { return loops_; }

 private:
  gyre::loop_group loops_;
};

inline gyre::task<std::uint64_t> give(std::uint64_t value) { co_return value; }

/// Times `work` on `loop`.
inline double time_on(gyre::event_loop& loop, std::size_t operations, gyre::task<> work) {
  const stopwatch watch;
  loop.spawn(std::move(work)).get();
  return watch.nanoseconds_per(operations);
}

/// Times `tasks` tasks on `target`. Each comes from `make_task`, which is told its share of `count`.
template <class F>
double time_tasks(gyre::work_target& target, std::size_t tasks, std::size_t count, F make_task) {
  const std::size_t each = share(count, tasks);
  std::vector<gyre::future<>> running;
  const stopwatch watch;
  while (running.size() < tasks) running.push_back(target.spawn(make_task(each)));
  for (auto& task : running) task.get();
  return watch.nanoseconds_per(tasks * each);
}

/// Awaits `Operation(i, size)`, which gives `i`, for each `i` below `count` in turn.
template <auto Operation>
gyre::task<> await_in_turn(std::size_t count, std::size_t size) {
  std::uint64_t sum = 0;
  for (std::size_t index = 0; index < count; ++index) sum += co_await Operation(index, size);
  check_sum(sum, count);
}

/// The workload in which one task on one loop is `Body(count, size)`.
template <gyre::task<> (*Body)(std::size_t, std::size_t)>
double in_one_task(std::size_t count, std::size_t size) {
  started_loops loops(1);
  return time_on(loops.home(), count, Body(count, size));
}

}  // namespace bench
