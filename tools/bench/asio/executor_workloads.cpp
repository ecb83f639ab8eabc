#include <algorithm>
#include <chrono>
#include <vector>

#include <asio/bind_executor.hpp>
#include <asio/experimental/awaitable_operators.hpp>
#include <asio/post.hpp>
#include <asio/redirect_error.hpp>
#include <asio/steady_timer.hpp>

#include "../contestant.hpp"
#include "loops.hpp"
#include "workloads.hpp"

namespace bench {
namespace {

using clock = std::chrono::steady_clock;
using timer = asio::basic_waitable_timer<clock, asio::wait_traits<clock>, executor>;

constexpr std::size_t hopping_tasks = 1000;
constexpr std::size_t yielding_tasks = 100;
constexpr std::size_t children_per_scope = 100;

std::size_t share(std::size_t count, std::size_t parts) { return std::max<std::size_t>(count / parts, 1); }

task<std::uint64_t> identity(std::uint64_t value) { co_return value; }

// Binding the token is what moves the coroutine. A plain `post(away, token)` would come straight back.
task<> hop_between(executor home, executor away, std::size_t round_trips) {
  for (std::size_t i = 0; i < round_trips; ++i) {
    co_await asio::post(asio::bind_executor(away, use_task));
    if (i == 0 && !away.running_in_this_thread()) throw std::logic_error("the coroutine did not change loop");
    co_await asio::post(asio::bind_executor(home, use_task));
  }
}

double hop_with(std::size_t tasks, std::size_t count) {
  asio::io_context home(one_thread);
  background_loop away;
  const auto round_trips = share(count, 2 * tasks);
  const stopwatch watch;
  for (std::size_t i = 0; i < tasks; ++i) {
    spawn(home.get_executor(), hop_between(home.get_executor(), away.get_executor(), round_trips));
  }
  home.run();
  return watch.nanoseconds_per(2 * tasks * round_trips);
}

task<> keep_yielding(std::size_t times) {
  for (std::size_t i = 0; i < times; ++i) co_await asio::post(use_task);
}

task<> spawn_and_join(executor loop, std::size_t count) {
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < count; ++i) sum += co_await asio::co_spawn(loop, identity(i), use_task);
  check_sum(sum, count);
}

task<> await_pairs(executor /*loop*/, std::size_t count) {
  using asio::experimental::awaitable_operators::operator&&;
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < count; ++i) {
    auto both = identity(i) && identity(0);
    const auto results = co_await std::move(both);
    sum += std::get<0>(results) + std::get<1>(results);
  }
  check_sum(sum, count);
}

// Asio has no scope. The last child to end wakes the parent by cancelling a timer that never expires.
task<> run_scopes(executor loop, std::size_t children) {
  timer all_ended(loop, clock::time_point::max());
  std::uint64_t sum = 0;
  std::size_t running = 0;
  const auto on_end = [&](const std::exception_ptr&, std::uint64_t value) {
    sum += value;
    if (--running == 0) all_ended.cancel();
  };
  for (std::size_t next = 0; next < children;) {
    running = std::min(children_per_scope, children - next);
    for (const auto end = next + running; next < end; ++next) asio::co_spawn(loop, identity(next), on_end);
    asio::error_code cancelled;
    if (running != 0) co_await all_ended.async_wait(asio::redirect_error(use_task, cancelled));
  }
  check_sum(sum, children);
}

task<> arm_and_cancel(executor loop, std::size_t count) {
  std::vector<timer> timers;
  timers.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    const std::chrono::milliseconds delay(10'000 + i * 7919 % 60'000);
    timers.emplace_back(loop, delay).async_wait([](asio::error_code) {});
  }
  for (auto& each : timers) each.cancel();
  co_return;
}

double time_on_one_loop(task<> (*body)(executor, std::size_t), std::size_t count) {
  asio::io_context loop(one_thread);
  const stopwatch watch;
  spawn(loop.get_executor(), body(loop.get_executor(), count));
  loop.run();
  return watch.nanoseconds_per(count);
}

}  // namespace

double hop(std::size_t count) { return hop_with(1, count); }
double hop_many(std::size_t count) { return hop_with(hopping_tasks, count); }
double spawn_join(std::size_t count) { return time_on_one_loop(spawn_and_join, count); }
double timer_churn(std::size_t count) { return time_on_one_loop(arm_and_cancel, count); }
double when_all(std::size_t count) { return time_on_one_loop(await_pairs, count); }
double scope(std::size_t count) { return time_on_one_loop(run_scopes, count); }

double yield(std::size_t count) {
  asio::io_context loop(one_thread);
  const auto times = share(count, yielding_tasks);
  const stopwatch watch;
  for (std::size_t i = 0; i < yielding_tasks; ++i) spawn(loop.get_executor(), keep_yielding(times));
  loop.run();
  return watch.nanoseconds_per(yielding_tasks * times);
}

double execute(std::size_t count) {
  std::uint64_t sum = 0;
  background_loop loop;
  const auto target = loop.get_executor();
  const stopwatch watch;
  for (std::size_t i = 0; i < count; ++i) asio::post(target, [&sum, i] { sum += i; });
  loop.finish();
  const auto figure = watch.nanoseconds_per(count);
  check_sum(sum, count);
  return figure;
}

}  // namespace bench
