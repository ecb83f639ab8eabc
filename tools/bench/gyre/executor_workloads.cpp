#include "../contestant.hpp"
#include "workloads.hpp"

#include <gyre/gyre.hpp>

#include <stdexcept>
#include <vector>

namespace bench::on_gyre {
namespace {

using std::chrono::microseconds;
using std::chrono::milliseconds;

void start(gyre::event_loop& loop) {
  loop.submit([] {}).get();
}

gyre::task<> hop_between(gyre::event_loop& home, gyre::event_loop& away, std::size_t round_trips) {
  for (std::size_t trip = 0; trip < round_trips; ++trip) {
    co_await gyre::switch_to(away);
    co_await gyre::switch_to(home);
  }
}

double hop_with(std::size_t tasks, std::size_t count) {
  gyre::loop_group loops(2);
  for (auto& loop : loops) start(loop);
  const std::size_t round_trips = std::max<std::size_t>(count / tasks / 2, 1);
  std::vector<gyre::future<>> hoppers;
  const stopwatch watch;
  while (hoppers.size() < tasks) hoppers.push_back(loops[0].spawn(hop_between(loops[0], loops[1], round_trips)));
  for (auto& each : hoppers) each.get();
  return watch.nanoseconds_per(tasks * round_trips * 2);
}

gyre::task<> keep_yielding(std::size_t times) {
  for (std::size_t time = 0; time < times; ++time) co_await gyre::yield();
}

gyre::task<double> time_yields(std::size_t count) {
  constexpr std::size_t tasks = 100;
  std::vector<gyre::future<>> yielders;
  const stopwatch watch;
  while (yielders.size() < tasks) yielders.push_back(gyre::spawn(keep_yielding(count / tasks)));
  co_await gyre::when_all(yielders);
  co_return watch.nanoseconds_per(count);
}

gyre::task<std::size_t> give(std::size_t value) { co_return value; }

gyre::task<double> time_spawns(std::size_t count) {
  const stopwatch watch;
  for (std::size_t index = 0; index < count; ++index) {
    const std::size_t given = co_await gyre::spawn(give(index));
    if (given != index) throw std::logic_error("a spawn gave the wrong value");
  }
  co_return watch.nanoseconds_per(count);
}

gyre::task<double> time_timers(std::size_t count) {
  gyre::event_loop& loop = gyre::this_loop();
  std::vector<gyre::future<>> timers;
  timers.reserve(count);
  const stopwatch watch;
  for (std::size_t index = 0; index < count; ++index) {
    timers.push_back(loop.schedule(milliseconds(10'000 + index * 7919 % 60'000), [] {}));
  }
  for (auto& each : timers) std::exchange(each, {}).cancel();
  co_return watch.nanoseconds_per(count);
}

/// Counts on the loop, and tells a plain thread when it has reached its goal.
class tally {
 public:
  explicit tally(std::size_t goal) : left_(goal) {}

  void count() {
    if (--left_ == 0) reached_.set_value();
  }
  void wait() { reached_.get_future().get(); }

 private:
  alignas(128) std::size_t left_;
  gyre::promise<> reached_;
};

}  // namespace

double hop(std::size_t count) { return hop_with(1, count); }
double hop_many(std::size_t count) { return hop_with(1000, count); }
double yield(std::size_t count) { return gyre::run(time_yields(count)); }
double spawn_join(std::size_t count) { return gyre::run(time_spawns(count)); }
double timer_churn(std::size_t count) { return gyre::run(time_timers(count)); }

double execute(std::size_t count) {
  tally ran(count);
  gyre::event_loop loop;
  start(loop);
  const stopwatch watch;
  for (std::size_t index = 0; index < count; ++index) loop.execute([&ran] { ran.count(); });
  ran.wait();
  return watch.nanoseconds_per(count);
}

double schedule(std::size_t count) {
  tally ran(count);
  gyre::event_loop loop;
  start(loop);
  const stopwatch watch;
  for (std::size_t index = 0; index < count; ++index) {
    loop.schedule(microseconds(index % 1000), [&ran] { ran.count(); });
  }
  ran.wait();
  return watch.nanoseconds_per(count);
}

double submit(std::size_t count) {
  constexpr std::size_t batch_size = 1000;
  gyre::event_loop loop;
  start(loop);
  std::vector<gyre::future<std::size_t>> batch;
  const stopwatch watch;
  for (std::size_t done = 0; done < count; done += batch_size) {
    for (std::size_t index = 0; index < batch_size; ++index) batch.push_back(loop.submit([index] { return index; }));
    for (std::size_t index = 0; index < batch_size; ++index) {
      if (batch[index].get() != index) throw std::logic_error("a submit gave the wrong value");
    }
    batch.clear();
  }
  return watch.nanoseconds_per(count);
}

double submit_wait(std::size_t count) {
  gyre::event_loop loop;
  start(loop);
  const stopwatch watch;
  for (std::size_t index = 0; index < count; ++index) {
    if (loop.submit([index] { return index; }).get() != index) throw std::logic_error("a submit gave the wrong value");
  }
  return watch.nanoseconds_per(count);
}

}  // namespace bench::on_gyre
