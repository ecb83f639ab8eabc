// What Asio's workloads on tasks share.

#pragma once

#include <chrono>
#include <cstdint>
#include <vector>

#include <asio/bind_executor.hpp>
#include <asio/post.hpp>
#include <asio/redirect_error.hpp>
#include <asio/steady_timer.hpp>

#include "../task_workloads.hpp"
#include "loops.hpp"

namespace bench {

using timer =
    asio::basic_waitable_timer<std::chrono::steady_clock, asio::wait_traits<std::chrono::steady_clock>, executor>;

inline task<std::uint64_t> identity(std::uint64_t value) { co_return value; }

/// Asio has no event. This one, for a single loop, keeps its waiters' handlers, which is several times as fast as the
/// usual stand-in, a timer that is cancelled.
class notifier {
 public:
  explicit notifier(executor loop) : loop_(std::move(loop)) {}

  task<> wait() {
    const auto keep = [this](handler waiter) {
      if (waiters_.empty()) loop_.on_work_started();
      waiters_.push_back(std::move(waiter));
    };
    return asio::async_initiate<const token&, void()>(keep, use_task);
  }

  void notify_all() {
    for (auto& waiter : waiters_) asio::post(std::move(waiter));
    if (!waiters_.empty()) loop_.on_work_finished();
    waiters_.clear();
  }

 private:
  using token = asio::use_awaitable_t<executor>;
  using handler = asio::async_result<token, void()>::handler_type;

  executor loop_;
  std::vector<handler> waiters_;
};

/// Times `tasks` tasks on one loop. Each comes from `make_task`, which is told the loop and its share of `count`.
template <class F>
double time_tasks(std::size_t tasks, std::size_t count, F make_task) {
  asio::io_context loop(one_thread);
  const auto each = share(count, tasks);
  const stopwatch watch;
  for (std::size_t i = 0; i < tasks; ++i) spawn(loop.get_executor(), make_task(loop.get_executor(), each));
  loop.run();
  return watch.nanoseconds_per(tasks * each);
}

/// The workload in which each of `tasks` tasks on one loop is `Body(loop, its share)`.
template <task<> (*Body)(executor, std::size_t)>
double in_tasks(std::size_t count, std::size_t tasks) {
  return time_tasks(tasks, count, Body);
}

}  // namespace bench
