#include "../contestant.hpp"
#include "workloads.hpp"

#include <gyre/gyre.hpp>

#include <cstdint>
#include <stdexcept>

namespace bench::on_gyre {
namespace {

using numbers = gyre::channel<std::uint64_t>;

constexpr std::size_t channel_capacity = 1024;
constexpr std::size_t tasks = 100;

void check(bool holds) {
  if (!holds) throw std::logic_error("the workload computed the wrong result");
}

// As the peers' do, these wait only when they have to.
gyre::task<> produce(numbers out, std::size_t count) {
  for (std::uint64_t value = 0; value < count; ++value) {
    if (!out.try_send(value)) co_await out.send(value);
  }
}

gyre::task<> consume(numbers in, std::size_t count) {
  for (std::uint64_t expected = 0; expected < count; ++expected) {
    if (const auto ready = in.try_receive()) {
      check(*ready == expected);
    } else {
      const auto value = co_await in.receive();
      check(value == expected);
    }
  }
}

double pass_through_channel(std::size_t loop_count, std::size_t count) {
  gyre::loop_group loops(loop_count);
  for (auto& loop : loops) loop.submit([] {}).get();
  const numbers values(channel_capacity);
  const stopwatch watch;
  auto consumer = loops.spawn(consume(values, count));
  loops.spawn(produce(values, count)).get();
  consumer.get();
  return watch.nanoseconds_per(count);
}

gyre::task<> keep_locking(gyre::mutex& shared, std::size_t times) {
  for (std::size_t time = 0; time < times; ++time) {
    const auto held = co_await shared.lock();
    co_await gyre::yield();
  }
}

gyre::task<> contend(std::size_t count) {
  gyre::mutex shared;
  co_await gyre::with_scope([&](gyre::scope& lockers) {
    for (std::size_t index = 0; index < tasks; ++index) lockers.spawn(keep_locking(shared, count / tasks));
  });
}

gyre::task<std::size_t> give(std::size_t value) { co_return value; }

gyre::task<> join_pairs(std::size_t count) {
  for (std::size_t index = 0; index < count; ++index) {
    const auto pair = co_await gyre::when_all(give(index), give(1));
    check(std::get<0>(pair) + std::get<1>(pair) == index + 1);
  }
}

gyre::task<> increment(std::size_t& total) {
  ++total;
  co_return;
}

gyre::task<> fill_scopes(std::size_t count) {
  std::size_t ran = 0;
  while (ran < count) {
    co_await gyre::with_scope([&](gyre::scope& children) {
      for (std::size_t index = 0; index < tasks; ++index) children.spawn(increment(ran));
    });
  }
}

gyre::task<> keep_offloading(std::size_t count) {
  for (std::size_t index = 0; index < count; ++index) {
    const std::size_t given = co_await gyre::offload([index] { return index; });
    check(given == index);
  }
}

double time_on_one_loop(gyre::task<> (*workload)(std::size_t), std::size_t count) {
  const stopwatch watch;
  gyre::run(workload(count));
  return watch.nanoseconds_per(count);
}

}  // namespace

double channel(std::size_t count) { return pass_through_channel(1, count); }
double channel_across(std::size_t count) { return pass_through_channel(2, count); }
double mutex(std::size_t count) { return time_on_one_loop(contend, count); }
double when_all(std::size_t count) { return time_on_one_loop(join_pairs, count); }
double scope(std::size_t count) { return time_on_one_loop(fill_scopes, count); }
double offload(std::size_t count) { return time_on_one_loop(keep_offloading, count); }

}  // namespace bench::on_gyre
