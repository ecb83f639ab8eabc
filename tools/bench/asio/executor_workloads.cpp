// Switching, calling, timers, and whole loops.

#include <array>
#include <latch>
#include <vector>

#include <asio/experimental/coro.hpp>

#include "tasks.hpp"

namespace bench {
namespace {

// Binding the token is what moves the coroutine. A plain `post(away, token)` would come straight back.
task<> hop_between(executor home, executor away, std::size_t round_trips) {
  for (std::size_t i = 0; i < round_trips; ++i) {
    co_await asio::post(asio::bind_executor(away, use_task));
    if (i == 0) check(away.running_in_this_thread());
    co_await asio::post(asio::bind_executor(home, use_task));
  }
}

double hop(std::size_t count, std::size_t tasks) {
  background_loop away;
  const auto hopper = [&](const executor& home, std::size_t trips) {
    return hop_between(home, away.get_executor(), trips);
  };
  return time_tasks(tasks, count / 2, hopper) / 2;
}

using ring_of_loops = std::array<background_loop, crowded_loops>;

task<> go_round(ring_of_loops& ring, std::size_t at, std::size_t hops, std::latch& ended) {
  for (; hops > 0; --hops) {
    const auto next = ring[++at % crowded_loops].get_executor();
    co_await asio::post(asio::bind_executor(next, use_task));
    check(next.running_in_this_thread());
    compute();
  }
  ended.count_down();
}

double crowded(std::size_t count, std::size_t tasks) {
  std::latch ended(static_cast<std::ptrdiff_t>(tasks));
  ring_of_loops ring;
  const auto hops = share(count, tasks);
  const stopwatch watch;
  for (std::size_t i = 0; i < tasks; ++i) spawn(ring[i % crowded_loops].get_executor(), go_round(ring, i, hops, ended));
  ended.wait();
  const auto figure = watch.nanoseconds_per(tasks * hops);
  for (auto& loop : ring) loop.finish();
  return figure;
}

task<> keep_yielding(executor /*loop*/, std::size_t times) {
  for (std::size_t i = 0; i < times; ++i) co_await asio::post(use_task);
}

task<> spawn_and_join(executor loop, std::size_t count) {
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < count; ++i) sum += co_await asio::co_spawn(loop, identity(i), use_task);
  check_sum(sum, count);
}

task<> fail() {
  throw std::runtime_error("failed");
  co_return;
}

task<> spawn_and_catch(executor loop, std::size_t count) {
  std::size_t caught = 0;
  for (std::size_t i = 0; i < count; ++i) {
    try {
      co_await asio::co_spawn(loop, fail(), use_task);
    } catch (const std::runtime_error&) {
      ++caught;
    }
  }
  check(caught == count);
}

task<std::uint64_t> descend(std::uint64_t value, std::size_t depth) {  // NOLINT(misc-no-recursion)
  if (depth > 1) value = co_await descend(value, depth - 1);
  co_return value;
}

task<> keep_descending(std::size_t count, std::size_t depth) {
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < count; ++i) sum += co_await descend(i, depth);
  check_sum(sum, count);
}

double nested(std::size_t count, std::size_t depth) {
  const auto caller = [depth](const executor&, std::size_t times) { return keep_descending(times, depth); };
  return time_tasks(1, share(count, depth), caller) / static_cast<double>(depth);
}

// NOLINTBEGIN(readability-static-accessed-through-instance): the compiler's calls to Asio's promise
asio::experimental::coro<std::uint64_t, void, executor> numbers_below(executor /*loop*/, std::size_t count) {
  for (std::uint64_t i = 0; i < count; ++i) co_yield i;
}

asio::experimental::coro<void, void, executor> add_up(executor loop, std::size_t count) {
  auto numbers = numbers_below(loop, count);
  std::uint64_t sum = 0;
  while (const auto number = co_await numbers) sum += *number;
  check_sum(sum, count);
}
// NOLINTEND(readability-static-accessed-through-instance)

task<> drain_generator(executor loop, std::size_t count) {
  auto consumer = add_up(loop, count);
  co_await consumer.async_resume(use_task);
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

double hosted(std::size_t count, std::size_t batch) {
  asio::io_context loop(one_thread);
  timer pending(loop.get_executor(), long_wait);
  pending.async_wait([](asio::error_code) {});
  std::uint64_t sum = 0;
  const stopwatch watch;
  for (std::size_t next = 0; next < count; loop.poll()) {
    for (const auto end = std::min(next + batch, count); next < end; ++next) {
      asio::post(loop, [&sum, next] { sum += next; });
    }
  }
  check_sum(sum, count);
  return watch.nanoseconds_per(count);
}

// The timer makes Asio set up its reactor, without which the loop could not wait for anything.
task<> add_with_reactor(executor loop, std::uint64_t& sum, std::uint64_t value) {
  const timer unused(loop);
  sum += value;
  co_return;
}

template <bool OnThread>
double one_loop_after_another(std::size_t count) {
  std::uint64_t sum = 0;
  const stopwatch watch;
  for (std::size_t i = 0; i < count; ++i) {
    std::conditional_t<OnThread, background_loop, asio::io_context> loop;
    spawn(loop.get_executor(), add_with_reactor(loop.get_executor(), sum, i));
    if constexpr (!OnThread) loop.run();
  }
  check_sum(sum, count);
  return watch.nanoseconds_per(count);
}

}  // namespace

workload_list executor_workloads() {
  return {
      {"hop", hop, 1},
      {"hop-many", hop, 1000},
      {"crowded", crowded, 1},
      {"yield", in_tasks<keep_yielding>, 100},
      {"spawn-join", unsized<in_tasks<spawn_and_join>>},
      {"spawn-throw", unsized<in_tasks<spawn_and_catch>>},
      {"nested", nested, 1},
      {"generator", unsized<in_tasks<drain_generator>>},
      {"timer-churn", unsized<in_tasks<arm_and_cancel>>},
      {"hosted", hosted, 1},
      {"loop-run", one_loop_after_another<false>},
      {"loop-thread", one_loop_after_another<true>},
  };
}

}  // namespace bench
