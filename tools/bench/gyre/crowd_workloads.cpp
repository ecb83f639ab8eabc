// Live tasks that yield, sleep or are cancelled. Starting them is not timed.

#include "loops.hpp"

namespace bench {
namespace {

struct crowd {
  std::size_t present = 0;
  std::size_t steps = 0;
  bool leaving = false;
  gyre::event never;
};

auto yield(crowd& /*all*/) { return gyre::yield(); }
auto sleep(crowd& /*all*/) { return gyre::sleep_for(short_wait); }
auto beat_timeout(crowd& /*all*/) { return gyre::with_timeout(long_wait, gyre::yield()); }
auto time_out(crowd& all) { return gyre::as_result(gyre::with_timeout(short_wait, all.never.wait())); }

template <auto Step>
gyre::task<> keep_stepping(crowd& all) {
  for (++all.present; !all.leaving; ++all.steps) static_cast<void>(co_await Step(all));
  --all.present;
}

/// The task that keeps time is one of the crowd.
template <auto Step>
gyre::task<double> time_steps(std::size_t count, std::size_t tasks) {
  crowd all;
  gyre::task_group others;
  for (std::size_t index = 1; index < tasks; ++index) others.spawn(keep_stepping<Step>(all));
  do {
    static_cast<void>(co_await Step(all));
  } while (all.present + 1 < tasks);

  const cpu_stopwatch watch;
  for (all.steps = 0; all.steps < count; ++all.steps) static_cast<void>(co_await Step(all));
  const double figure = watch.nanoseconds_per(all.steps);
  all.leaving = true;
  co_await others.join();
  check(all.present == 0);
  co_return figure;
}

template <auto Step>
double step_together(std::size_t count, std::size_t tasks) {
  return gyre::run(time_steps<Step>(count, tasks));
}

gyre::task<double> time_ticks(std::size_t count, std::size_t jobs, std::size_t& ticks) {
  for (std::size_t index = 0; index < jobs; ++index) {
    gyre::this_loop().schedule_at_fixed_rate(short_wait, short_wait, [&ticks] { ++ticks; });
  }
  const cpu_stopwatch watch;
  while (ticks < count) co_await gyre::sleep_for(5 * short_wait);
  co_return watch.nanoseconds_per(ticks);
}

double periodic(std::size_t count, std::size_t jobs) {
  std::size_t ticks = 0;
  return gyre::run(time_ticks(count, jobs, ticks));
}

gyre::task<> doze() { co_await gyre::sleep_for(long_wait); }

template <class Spawner>
gyre::task<> fill(Spawner& owner, std::size_t sleepers) {
  for (std::size_t index = 0; index < sleepers; ++index) {
    owner.spawn(doze());
    if (index % 1000 == 0) co_await gyre::yield();  // Or the watchdog would report a stall.
  }
  while (gyre::this_loop().stats().timers < sleepers) co_await gyre::yield();
}

gyre::task<double> time_cancellation(std::size_t sleepers) {
  stopwatch watch;
  co_await gyre::with_scope([&](gyre::scope& children) -> gyre::task<> {
    co_await fill(children, sleepers);
    watch = {};
    children.cancel();
  });
  check(gyre::this_loop().stats().timers == 0);
  co_return watch.nanoseconds_per(sleepers);
}

double cancel(std::size_t sleepers) { return gyre::run(time_cancellation(sleepers)); }

double shut_down(std::size_t sleepers) {
  gyre::event_loop loop;
  loop.spawn(fill(loop, sleepers)).get();
  const stopwatch watch;
  loop.shutdown().get();
  check(loop.stats().tasks_live == 0);
  return watch.nanoseconds_per(sleepers);
}

double sleeper_bytes(std::size_t /*count*/, std::size_t sleepers) {
  started_loops loops(1);
  const memory_meter memory;
  loops.home().spawn(fill(loops.home(), sleepers)).get();
  return memory.bytes_per(sleepers);
}

gyre::task<double> time_lateness(std::size_t count) {
  lateness late;
  for (std::size_t index = 0; index < count; ++index) {
    const stopwatch watch;
    co_await gyre::sleep_for(short_wait);
    late.note(watch);
  }
  co_return late.median();
}

double idle(std::size_t milliseconds, std::size_t loop_count) {
  started_loops loops(loop_count);
  for (auto& loop : loops.all()) loop.spawn(doze());
  return wake_ups_of_other_threads(milliseconds);
}

}  // namespace

workload_list crowd_workloads() {
  return {
      {"live-yield", step_together<yield>, 1000, warm_up::no},
      {"live-sleep", step_together<sleep>, 1000, warm_up::no},
      {"timeout", step_together<beat_timeout>, 1000},
      {"timeout-expiring", step_together<time_out>, 1000, warm_up::no},
      {"periodic", periodic, 1000, warm_up::no},
      {"cancel", mean_of<cancel>, 1000, warm_up::no},
      {"shutdown", mean_of<shut_down>, 1000, warm_up::no},
      {"sleeper-bytes", sleeper_bytes, 1'000'000, warm_up::no},
      {"timer-lateness", [](std::size_t count) { return gyre::run(time_lateness(count)); }},
      {"idle", idle, 2, warm_up::no},
  };
}

}  // namespace bench
