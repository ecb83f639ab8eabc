// Channels, locks and events.

#include "loops.hpp"

#include <array>

namespace bench {
namespace {

using numbers = gyre::channel<std::uint64_t>;

// With `Try`, these wait only when they have to.
template <bool Try>
gyre::task<> produce(numbers out, std::uint64_t first, std::uint64_t end) {
  for (std::uint64_t value = first; value < end; ++value) {
    if (Try && out.try_send(value)) continue;
    co_await out.send(value);
  }
}

template <bool Try>
gyre::task<> consume(numbers in, std::size_t count) {
  std::uint64_t sum = 0;
  for (std::size_t index = 0; index < count; ++index) {
    if constexpr (Try) {
      if (const auto ready = in.try_receive()) {
        sum += *ready;
        continue;
      }
    }
    const auto value = co_await in.receive();
    sum += value.value();
  }
  check_sum(sum, count);
}

template <from Sender, bool Try>
double pass_values(std::size_t count, std::size_t capacity, std::size_t producers) {
  started_loops loops(Sender);
  const numbers values(capacity);
  const std::size_t each = share(count, producers);
  const stopwatch watch;
  auto consumer = loops.home().spawn(consume<Try>(values, each * producers));
  if constexpr (Sender == from::thread) {
    for (std::uint64_t value = 0; value < count; ++value) values.blocking_send(value);
  } else {
    for (std::size_t index = 0; index < producers; ++index) {
      loops.away().spawn(produce<Try>(values, index * each, (index + 1) * each));
    }
  }
  consumer.get();
  return watch.nanoseconds_per(each * producers);
}

template <from Sender, bool Try = false>
double one_producer(std::size_t count, std::size_t capacity) {
  return pass_values<Sender, Try>(count, capacity, 1);
}

template <from Sender>
double many_producers(std::size_t count, std::size_t producers) {
  return pass_values<Sender, false>(count, channel_capacity, producers);
}

gyre::task<> keep_locking(gyre::mutex& shared, std::size_t& guarded, std::size_t times, bool yield) {
  for (std::size_t time = 0; time < times; ++time) {
    const auto held = co_await shared.lock();
    const std::size_t before = guarded;
    if (yield) co_await gyre::yield();
    guarded = before + 1;
  }
}

template <from Rivals>
double mutex(std::size_t count, std::size_t tasks) {
  started_loops loops(Rivals);
  gyre::mutex shared;
  std::size_t guarded = 0;
  const double figure = time_tasks(loops.all(), tasks, count,
                                   [&](std::size_t times) { return keep_locking(shared, guarded, times, tasks > 1); });
  check(guarded == share(count, tasks) * tasks);
  return figure;
}

gyre::task<> keep_acquiring(gyre::semaphore& shared, std::size_t times) {
  for (std::size_t time = 0; time < times; ++time) {
    const auto held = co_await shared.acquire();
    co_await gyre::yield();
  }
}

template <from Rivals>
double semaphore(std::size_t count, std::size_t tasks) {
  constexpr std::size_t permits = 10;
  started_loops loops(Rivals);
  gyre::semaphore shared(permits);
  const double figure =
      time_tasks(loops.all(), tasks, count, [&](std::size_t times) { return keep_acquiring(shared, times); });
  check(shared.available() == permits);
  return figure;
}

/// Wakes all its waiters, round after round. The last of them to wake reports the round.
struct broadcast {
  void begin(std::uint64_t round) {
    events[(round + 1) % 2].reset();
    events[round % 2].set();
  }

  std::size_t waiters;
  std::size_t rounds;
  std::array<gyre::event, 2> events{};
  numbers reports{1};
  alignas(128) std::size_t woken = 0;
};

gyre::task<> keep_waiting(broadcast& shared) {
  for (std::uint64_t round = 0; round < shared.rounds; ++round) {
    co_await shared.events[round % 2].wait();
    if (++shared.woken == (round + 1) * shared.waiters) check(static_cast<bool>(shared.reports.try_send(round)));
  }
}

gyre::task<> keep_setting(broadcast& shared) {
  for (std::uint64_t round = 0; round < shared.rounds; ++round) {
    shared.begin(round);
    const auto reported = co_await shared.reports.receive();
    check(reported == round);
  }
}

template <from Setter>
double event(std::size_t count, std::size_t waiters) {
  broadcast shared{.waiters = waiters, .rounds = share(count, waiters)};
  started_loops loops(Setter);
  const stopwatch watch;
  for (std::size_t index = 0; index < waiters; ++index) loops.away().spawn(keep_waiting(shared));
  if constexpr (Setter == from::thread) {
    for (std::uint64_t round = 0; round < shared.rounds; ++round) {
      shared.begin(round);
      check(shared.reports.blocking_receive() == round);
    }
  } else {
    loops.home().spawn(keep_setting(shared)).get();
  }
  return watch.nanoseconds_per(shared.rounds * waiters);
}

}  // namespace

workload_list sync_workloads() {
  return {
      {"channel", one_producer<from::local, true>, channel_capacity},
      {"channel-across", one_producer<from::remote, true>, channel_capacity},
      {"send-local", one_producer<from::local>, channel_capacity},
      {"send-remote", one_producer<from::remote>, channel_capacity},
      {"send-thread", one_producer<from::thread>, channel_capacity},
      {"producers-local", many_producers<from::local>, 100},
      {"producers-remote", many_producers<from::remote>, 100},
      {"mutex", mutex<from::local>, 100},
      {"mutex-across", mutex<from::remote>, 100},
      {"semaphore", semaphore<from::local>, 100},
      {"semaphore-across", semaphore<from::remote>, 100},
      {"event-local", event<from::local>, 100},
      {"event-remote", event<from::remote>, 100},
      {"event-thread", event<from::thread>, 100},
  };
}

}  // namespace bench
