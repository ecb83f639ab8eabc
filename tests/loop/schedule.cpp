// Scheduled tasks and virtual time.

#include "support/support.hpp"

#include <stdexcept>

using namespace testing;
using gyre::loop_clock;

namespace {

using seconds_list = std::vector<std::int64_t>;

std::int64_t second_now() { return loop_clock::now().time_since_epoch() / 1s; }

gyre::loop_options each_driver_on_virtual_time() {
  auto options = each_driver();
  options.virtual_time = true;
  return options;
}

/// The seconds at which the runs begin in the first minute, if the second run takes 25 s and the others 1 s.
template <class Schedule>
seconds_list beginnings(Schedule schedule) {
  seconds_list begun;
  const auto run = [&]() -> gyre::task<> {
    begun.push_back(second_now());
    co_await gyre::sleep_for(begun.size() == 2 ? 25s : 1s);
  };
  in_task(
      [&]() -> gyre::task<> {
        auto periodic = schedule(gyre::this_loop(), run);
        co_await gyre::sleep_for(60s);
        periodic.cancel();
        const bool was_cancelled = co_await throws<gyre::future_cancelled>(std::move(periodic));
        CHECK(was_cancelled);
      },
      each_driver_on_virtual_time());
  return begun;
}

}  // namespace

TEST_CASE("a scheduled callable or coroutine gives its result, and a negative delay means now") {
  gyre::loop_group loops(2, each_driver());
  const auto start = loop_clock::now();
  CHECK(loops.schedule(3ms, [] { return loop_clock::now(); }).get() >= start + 3ms);
  CHECK(loops.schedule(-1h, [] { return 1; }).get() == 1);
  auto coroutine = loops.schedule(0s, []() -> gyre::task<std::string> {
    co_await gyre::yield();
    co_return "done";
  });
  CHECK(coroutine.get() == "done");
  CHECK_THROWS_AS(loops.schedule(0s, [] { throw std::range_error("late"); }).get(), std::range_error);
}

TEST_CASE("the deadline is taken at the call") {
  gyre::event_loop loop(each_driver());
  std::vector<int> order;
  loop_blocker blocker(loop);
  auto first = loop.schedule(20ms, [&] { order.push_back(1); });
  std::this_thread::sleep_for(20ms);
  auto second = loop.schedule(10ms, [&] { order.push_back(2); });
  blocker.release();
  first.get();
  second.get();
  CHECK(order == std::vector{1, 2});
}

TEST_CASE("at a fixed rate, runs never overlap and missed ones are made up") {
  CHECK(beginnings([](auto& loop, auto& run) { return loop.schedule_at_fixed_rate(5s, 10s, run); }) ==
        seconds_list{5, 15, 40, 41, 45, 55});
}

TEST_CASE("at a fixed rate, missed runs can be skipped") {
  CHECK(beginnings([](auto& loop, auto& run) {
          return loop.schedule_at_fixed_rate(5s, 10s, run, gyre::missed_runs::skip);
        }) == seconds_list{5, 15, 45, 55});
}

TEST_CASE("a fixed delay counts from the end of the run") {
  CHECK(beginnings([](auto& loop, auto& run) { return loop.schedule_with_fixed_delay(5s, 10s, run); }) ==
        seconds_list{5, 16, 51});
}

TEST_CASE("a period must be positive, and a huge one saturates") {
  gyre::event_loop loop(each_driver());
  CHECK(message_of<std::invalid_argument>([&] { loop.schedule_at_fixed_rate(0s, 0s, [] {}); }) ==
        "period is 0 ns; it must be more than 0");
  CHECK_THROWS_AS(loop.schedule_with_fixed_delay(0s, -1s, [] {}), std::invalid_argument);

  std::atomic<int> runs{0};
  auto rate = loop.schedule_at_fixed_rate(0s, std::chrono::hours::max(), [&] { ++runs; });
  auto delay = loop.schedule_with_fixed_delay(0s, std::chrono::nanoseconds::max(), [&] { ++runs; });
  auto never = loop.schedule(std::chrono::years::max(), [&] { ++runs; });
  loop.schedule(10ms, [] {}).get();
  CHECK(runs == 2);
  loop.shutdown().get();
}

TEST_CASE("cancelling from another thread frees the timer and the callable at once") {
  std::atomic<int> live{0};
  gyre::event_loop loop(each_driver());
  auto pending = loop.schedule(1h, [held = tracked(live)] {});
  REQUIRE(eventually([&] { return loop.stats().timers == 1; }));
  pending.cancel();
  CHECK_THROWS_AS(pending.get(), gyre::future_cancelled);
  CHECK(live == 0);
  CHECK(loop.stats().timers == 0);
}

TEST_CASE("a periodic task can cancel itself") {
  in_task(
      []() -> gyre::task<> {
        int runs = 0;
        gyre::future<> self;
        self = gyre::this_loop().schedule_at_fixed_rate(1s, 1s, [&] {
          if (++runs == 3) self.cancel();
        });
        co_await gyre::sleep_for(1h);
        CHECK(runs == 3);
        CHECK(self.done());
      },
      each_driver_on_virtual_time());
}

TEST_CASE("a periodic task that throws stops, fails its future, and is logged at once and only once") {
  const captured_log log;
  gyre::event_loop loop(each_driver());
  int runs = 0;
  {
    auto periodic = loop.schedule_at_fixed_rate(0s, 1us, [&] {
      if (++runs == 2) throw std::runtime_error("second run");
    });
    periodic.wait();
    CHECK(log.count("second run") == 1);
    CHECK_THROWS_AS(periodic.get(), std::runtime_error);
  }
  loop.shutdown().get();
  CHECK(runs == 2);
  CHECK(log.count("second run") == 1);
}

TEST_CASE("an hour of virtual time on several loops passes at once, in the same order every time") {
  const auto one_hour = [] {
    std::vector<int> order;
    gyre::loop_group loops(3, virtual_time());
    const auto tick = [&](int id) -> gyre::task<> {
      co_await gyre::switch_to(loops[static_cast<std::size_t>(id)]);
      for (int minute = 0; minute < 60; minute += id + 1) {
        co_await gyre::sleep_for(std::chrono::minutes(id + 1));
        order.push_back(id);
      }
    };
    in_task(
        [&]() -> gyre::task<> {
          co_await gyre::when_all(tick(0), tick(1), tick(2));
          CHECK(second_now() == 3600);
        },
        virtual_time());
    return order;
  };
  const auto first = one_hour();
  CHECK(first.size() == 60 + 30 + 20);
  for (int repeat = 0; repeat < 10; ++repeat) CHECK(one_hour() == first);
}

TEST_CASE("virtual time stands still while an offload runs") {
  in_task(
      []() -> gyre::task<> {
        auto timer = gyre::spawn(gyre::sleep_for(1ns));
        co_await gyre::offload([] { std::this_thread::sleep_for(20ms); });
        CHECK(loop_clock::now().time_since_epoch() == 0ns);
        co_await timer;
      },
      virtual_time());
}

TEST_CASE("timers go by deadline also when they fall due while they are on their way to the loop") {
  gyre::event_loop loop(each_driver());
  std::vector<int> order;
  auto last = loop.schedule(100ms, [&] { order.push_back(3); });
  loop_blocker blocker(loop);
  const auto deadline = loop_clock::now() + 100ms;
  for (int each = 0; each < 500; ++each) loop.schedule(0s, [] {});
  loop.schedule(0s, [&] { order.push_back(1); });
  std::this_thread::sleep_for(deadline - loop_clock::now());
  blocker.release();
  last.get();
  CHECK(order == std::vector{1, 3});
}

TEST_CASE("a loop can be destroyed as soon as a job has run, while its sender is still inside schedule") {
  for (int round = 0; round < testing::rounds_for_machine(2000); ++round) {
    auto loop = std::make_unique<gyre::event_loop>();
    testing::settle(*loop);
    std::atomic<bool> has_run{false};
    const std::jthread sender([&target = *loop, &has_run] { target.schedule(0s, [&has_run] { has_run = true; }); });
    while (!has_run) std::this_thread::yield();
    loop.reset();
    REQUIRE(has_run);
  }
}
