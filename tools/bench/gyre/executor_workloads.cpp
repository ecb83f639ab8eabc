// Switching, calling, timers, and whole loops.

#include "loops.hpp"

#include <vector>

namespace bench {
namespace {

gyre::task<> hop_between(gyre::event_loop& home, gyre::event_loop& away, std::size_t round_trips) {
  for (std::size_t trip = 0; trip < round_trips; ++trip) {
    co_await gyre::switch_to(away);
    co_await gyre::switch_to(home);
  }
}

double hop(std::size_t count, std::size_t tasks) {
  started_loops loops(2);
  const auto hopper = [&](std::size_t round_trips) { return hop_between(loops.home(), loops.away(), round_trips); };
  return time_tasks(loops.home(), tasks, count / 2, hopper) / 2;
}

gyre::task<> go_round(gyre::loop_group& ring, std::size_t hops) {
  for (std::size_t at = ring.this_index(); hops > 0; --hops) {
    gyre::event_loop& next = ring[++at % crowded_loops];
    co_await gyre::switch_to(next);
    check(next.in_event_loop());
    compute();
  }
}

template <bool Spin>
double crowded(std::size_t count, std::size_t tasks) {
  started_loops loops(crowded_loops, Spin ? gyre::loop_options{} : gyre::loop_options{.spin = {}});
  return time_tasks(loops.all(), tasks, count, [&](std::size_t hops) { return go_round(loops.all(), hops); });
}

gyre::task<> keep_yielding(std::size_t times) {
  for (std::size_t time = 0; time < times; ++time) co_await gyre::yield();
}

gyre::task<> yield_together(std::size_t count, std::size_t tasks) {
  std::vector<gyre::future<>> yielders;
  while (yielders.size() < tasks) yielders.push_back(gyre::spawn(keep_yielding(count / tasks)));
  co_await gyre::when_all(yielders);
}

gyre::task<> spawn_and_join(std::size_t count, std::size_t /*size*/) {
  std::uint64_t sum = 0;
  for (std::size_t index = 0; index < count; ++index) sum += co_await gyre::spawn(give(index));
  check_sum(sum, count);
}

gyre::task<> fail() {
  throw std::runtime_error("failed");
  co_return;
}

gyre::task<std::uint64_t> spawn_and_catch(std::uint64_t value, std::size_t /*size*/) {
  try {
    co_await gyre::spawn(fail());
  } catch (const std::runtime_error&) {
    co_return value;
  }
  co_return 0;
}

gyre::task<std::uint64_t> descend(std::uint64_t value, std::size_t depth) {  // NOLINT(misc-no-recursion)
  if (depth > 1) value = co_await descend(value, depth - 1);
  co_return value;
}

double nested(std::size_t count, std::size_t depth) {
  return in_one_task<await_in_turn<descend>>(share(count, depth), depth) / static_cast<double>(depth);
}

gyre::async_generator<std::uint64_t> numbers_below(std::size_t count) {
  for (std::uint64_t value = 0; value < count; ++value) co_yield value;
}

gyre::task<> drain_generator(std::size_t count, std::size_t /*size*/) {
  auto numbers = numbers_below(count);
  std::uint64_t sum = 0;
  while (const auto number = co_await numbers.next()) sum += *number;
  check_sum(sum, count);
}

gyre::task<double> time_timers(std::size_t count) {
  gyre::event_loop& loop = gyre::this_loop();
  std::vector<gyre::future<>> timers;
  timers.reserve(count);
  const stopwatch watch;
  for (std::size_t index = 0; index < count; ++index) {
    timers.push_back(loop.schedule(std::chrono::milliseconds(10'000 + index * 7919 % 60'000), [] {}));
  }
  for (auto& each : timers) std::exchange(each, {}).cancel();
  co_return watch.nanoseconds_per(count);
}

double hosted(std::size_t count, std::size_t batch) {
  gyre::hosted_loop host;
  host.loop().spawn(gyre::sleep_for(long_wait));
  std::uint64_t sum = 0;
  std::size_t ran = 0;
  const stopwatch watch;
  for (std::size_t next = 0; next < count;) {
    for (const auto end = std::min(next + batch, count); next < end; ++next) {
      host.loop().execute([&sum, &ran, next] {
        sum += next;
        ++ran;
      });
    }
    while (ran < next) host.poll();
  }
  check_sum(sum, count);
  return watch.nanoseconds_per(count);
}

template <auto Life>
double one_loop_after_another(std::size_t count) {
  const stopwatch watch;
  for (std::size_t index = 0; index < count; ++index) check(Life(index) == index);
  return watch.nanoseconds_per(count);
}

std::uint64_t run_here(std::uint64_t value) { return gyre::run(give(value)); }
std::uint64_t run_on_thread(std::uint64_t value) { return gyre::event_loop().spawn(give(value)).get(); }

}  // namespace

workload_list executor_workloads() {
  return {
      {"hop", hop, 1},
      {"hop-many", hop, 1000},
      {"crowded", crowded<true>, 1},
      {"crowded-no-spin", crowded<false>, 1},
      {"yield", in_one_task<yield_together>, 100},
      {"spawn-join", unsized<in_one_task<spawn_and_join>>},
      {"spawn-throw", unsized<in_one_task<await_in_turn<spawn_and_catch>>>},
      {"nested", nested, 1},
      {"generator", unsized<in_one_task<drain_generator>>},
      {"timer-churn", [](std::size_t count) { return gyre::run(time_timers(count)); }},
      {"hosted", hosted, 1},
      {"loop-run", one_loop_after_another<run_here>},
      {"loop-thread", one_loop_after_another<run_on_thread>},
  };
}

}  // namespace bench
