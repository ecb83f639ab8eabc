// Combinators and the blocking pool.

#include <variant>

#include <asio/experimental/awaitable_operators.hpp>
#include <asio/thread_pool.hpp>

#include "tasks.hpp"

namespace bench {
namespace {

using namespace asio::experimental::awaitable_operators;

task<> await_pairs(executor /*loop*/, std::size_t count) {
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < count; ++i) {
    auto both = identity(i) && identity(0);
    const auto results = co_await std::move(both);
    sum += std::get<0>(results) + std::get<1>(results);
  }
  check_sum(sum, count);
}

task<std::uint64_t> give_later(std::uint64_t value) {
  co_await asio::post(use_task);
  co_return value;
}

task<> keep_racing(executor loop, std::size_t count) {
  timer alarm(loop, long_wait);
  asio::error_code cancelled;
  for (std::size_t i = 0; i < count; ++i) {
    auto either = alarm.async_wait(asio::redirect_error(use_task, cancelled)) || give_later(i);
    const auto first = co_await std::move(either);
    check(std::get<1>(first) == i);
  }
}

task<> keep_in_time(executor loop, std::size_t count) {
  timer deadline(loop);
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < count; ++i) {
    deadline.expires_after(long_wait);
    deadline.async_wait([](asio::error_code) {});
    sum += co_await identity(i);
    deadline.cancel();
    if (i % 1000 == 0) co_await asio::post(use_task);  // Lets the cancelled handlers run.
  }
  check_sum(sum, count);
}

task<> keep_offloading(executor home, asio::thread_pool& pool, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    co_await asio::post(asio::bind_executor(pool, use_task));
    if (i == 0) check(!home.running_in_this_thread());
    co_await asio::post(asio::bind_executor(home, use_task));
  }
}

double offload(std::size_t count, std::size_t tasks) {
  asio::thread_pool pool;
  return time_tasks(tasks, count,
                    [&](const executor& home, std::size_t each) { return keep_offloading(home, pool, each); });
}

}  // namespace

workload_list flow_workloads() {
  return {
      {"when-all", unsized<in_tasks<await_pairs>>},       {"when-any", in_tasks<keep_racing>, 100},
      {"when-any-task", in_tasks<keep_racing>, 100},      {"first-success", in_tasks<keep_racing>, 100},
      {"timeout-ready", unsized<in_tasks<keep_in_time>>}, {"offload", offload, 1},
  };
}

}  // namespace bench
