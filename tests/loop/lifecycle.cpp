#include "support/support.hpp"

#include <sys/resource.h>

#include <array>
#include <source_location>

using namespace testing;
using gyre::loop_clock;
using gyre::loop_state;

namespace {

void resubmit_for_ever(gyre::event_loop& loop) {  // NOLINT(misc-no-recursion): through the queue
  try {
    loop.execute([&loop] { resubmit_for_ever(loop); });  // NOLINT(misc-no-recursion)
  } catch (const gyre::rejected_execution&) {            // NOLINT(bugprone-empty-catch): this is how it ends
  }
}

gyre::task<> wait_on(gyre::event_loop& there, gyre::event& arrived) {
  co_await gyre::switch_to(there);
  arrived.set();
  co_await forever();
}

/// One thread's flood, and what became of it.
class flood {
 public:
  void pour(gyre::event_loop& loop, std::uint64_t seed) {
    dice random(seed);
    try {
      for (int piece = 0; piece < 2000; ++piece) submit_one(loop, random);
    } catch (const gyre::rejected_execution&) {  // NOLINT(bugprone-empty-catch): all that follows is refused too
    }
  }

  /// Whether, after the loop's end, everything accepted has run once or been cancelled.
  bool adds_up() {
    int cancelled = 0;
    for (auto& each : spawned_) each.get();
    for (auto& each : scheduled_) {
      try {
        each.get();
      } catch (const gyre::future_cancelled&) {
        ++cancelled;
      }
    }
    return ran_ + cancelled == accepted_;
  }

 private:
  void submit_one(gyre::event_loop& loop, dice& random) {
    const auto count = [this] { ++ran_; };
    switch (random.below(8)) {
      case 0: spawned_.push_back(loop.spawn(count_in_task())); break;
      case 1: scheduled_.push_back(loop.schedule(random.up_to(300us), count)); break;
      default: loop.execute(count);
    }
    ++accepted_;
  }

  gyre::task<> count_in_task() {
    ++ran_;
    co_return;
  }

  int accepted_ = 0;
  int ran_ = 0;
  std::vector<gyre::future<>> spawned_;
  std::vector<gyre::future<>> scheduled_;
};

}  // namespace

TEST_CASE("a loop that never started terminates at once") {
  gyre::loop_group loops(2, each_driver());
  CHECK(loops[0].shutdown_gracefully(1h, 2h).done());
  CHECK(loops[0].state() == loop_state::terminated);
  CHECK_THROWS_AS(loops[0].execute([] {}), gyre::rejected_execution);
  CHECK_FALSE(loops.termination_future().done());
  CHECK(loops.shutdown_gracefully(1h, 2h).done());
}

TEST_CASE("while draining, work is accepted, timers are served and scheduled tasks are cancelled") {
  gyre::event_loop loop(each_driver());
  gyre::event may_end;
  auto scheduled = loop.schedule(1h, [] {});
  auto live = loop.spawn([&]() -> gyre::task<loop_state> {
    co_await gyre::wait_for_shutdown();
    co_await gyre::sleep_for(1ms);
    co_await may_end.wait();
    co_return loop.state();
  });
  auto end = loop.shutdown_gracefully(0s, 1h);
  CHECK(loop.state() == loop_state::shutting_down);
  CHECK_THROWS_AS(scheduled.get(), gyre::future_cancelled);
  CHECK_THROWS_AS(loop.schedule(1h, [] {}).get(), gyre::future_cancelled);
  CHECK(loop.submit([] { return 1; }).get() == 1);
  may_end.set();
  CHECK(live.get() == loop_state::shutting_down);
  end.get();
  CHECK(loop.state() == loop_state::terminated);
}

TEST_CASE("work pushes the end of the quiet period back") {
  auto options = each_driver();
  options.virtual_time = true;
  gyre::event_loop loop(options);
  in_task(
      [&]() -> gyre::task<> {
        co_await loop.submit([] {});
        auto end = loop.shutdown_gracefully(10s, 1h);
        for (int time = 0; time < 3; ++time) {
          co_await gyre::sleep_for(9s);
          loop.execute([] {});
        }
        co_await end;
        CHECK(loop_clock::now().time_since_epoch() == 37s);
      },
      options);
}

TEST_CASE("the timeout holds against a task that keeps resubmitting itself, and cancels live tasks") {
  gyre::event_loop loop(each_driver());
  resubmit_for_ever(loop);
  auto live = loop.spawn(forever());
  const auto start = loop_clock::now();
  loop.shutdown_gracefully(1h, 20ms).get();
  CHECK(loop_clock::now() - start >= 20ms);
  CHECK_THROWS_AS(live.get(), gyre::future_cancelled);
}

TEST_CASE("shutdown cuts a drain short, runs what was accepted and refuses the rest") {
  gyre::event_loop loop(each_driver());
  loop_blocker blocker(loop);
  loop.shutdown_gracefully(1h, 2h);
  auto accepted = loop.submit([] { return 1; });
  auto unbegun = loop.spawn(throws<gyre::cancelled>(forever()));
  auto end = loop.shutdown();
  CHECK(loop.state() == loop_state::shutdown);
  CHECK(contains(message_of<gyre::rejected_execution>([&] { loop.execute([] {}); }), "has shut down"));
  CHECK_THROWS_AS(loop.schedule(0s, [] {}), gyre::rejected_execution);
  blocker.release();
  end.get();
  CHECK(accepted.get() == 1);
  CHECK(unbegun.get());
}

TEST_CASE("hooks run once each, on the loop and in order, and none is skipped") {
  const captured_log log;
  std::vector<int> order;
  {
    gyre::event_loop loop(each_driver());
    loop.add_shutdown_hook([&] { order.push_back(loop.in_event_loop() ? 1 : -1); });
    loop.add_shutdown_hook([] { throw std::runtime_error("bad hook"); });
    loop.add_shutdown_hook([&] {
      order.push_back(2);
      loop.add_shutdown_hook([&] { order.push_back(3); });
    });
    CHECK(loop.submit([&] { return order.empty(); }).get());
    loop.shutdown_gracefully().get();
  }
  {
    gyre::event_loop loop;
    loop.add_shutdown_hook([&] { order.push_back(4); });
  }
  CHECK(order == std::vector{1, 2, 3, 4});
  CHECK(log.count("bad hook") == 1);
}

TEST_CASE("a task is cancelled by the loop it was spawned on, the one it is on, and any it must return to") {
  const auto options = each_driver();
  for (std::size_t stopped = 0; stopped < 3; ++stopped) {
    gyre::event arrived;
    gyre::loop_group loops(3, options);
    auto traveller = loops[0].spawn([&]() -> gyre::task<> {
      co_await gyre::switch_to(loops[1]);
      co_await wait_on(loops[2], arrived);
    });
    gyre::run(arrived.wait());
    loops[stopped].shutdown().get();
    CHECK_THROWS_AS(traveller.get(), gyre::future_cancelled);
  }
}

TEST_CASE("a group drains as one, so an idle or unstarted shard still serves the others") {
  gyre::loop_group shards(3, each_driver());
  settle(shards[1]);
  auto client = shards[0].spawn([&]() -> gyre::task<int> {
    co_await gyre::wait_for_shutdown();
    int answers = 0;
    for (std::size_t round = 0; round < 20; ++round) {
      co_await gyre::sleep_for(200us);
      answers += co_await shards[1 + round % 2].submit([] { return 1; });
    }
    co_return answers;
  });
  shards.shutdown_gracefully(0s, 1h).get();
  CHECK(client.get() == 20);
  CHECK(shards.state() == loop_state::terminated);
}

TEST_CASE("a group does not stop while a callable is on its way between its loops") {
  for (int round = 0; round < 50; ++round) {
    gyre::loop_group loops(3, {.spin = 0us});
    std::size_t passes = 0;
    const auto pass = [&](auto& self) -> void {  // NOLINT(misc-no-recursion): through the queue
      if (++passes < 100) loops[passes % 3].execute([&self] { self(self); });  // NOLINT(misc-no-recursion)
    };
    loops[0].execute([&] { pass(pass); });
    loops.shutdown_gracefully(0s, 1h).get();
    REQUIRE(passes == 100);
  }
}

TEST_CASE("awaiting the end of a loop that the task lives on is would_deadlock") {
  gyre::loop_group loops(2, each_driver());
  gyre::event_loop outside;
  const auto await_end = [&](gyre::work_target& target) -> gyre::task<> {
    co_await gyre::switch_to(outside);
    co_await gyre::with_timeout(1h, gyre::when_all(target.termination_future()));
  };
  const auto in_child = [&](gyre::work_target& target) { return gyre::with_timeout(1h, await_end(target)); };
  CHECK_THROWS_AS(loops[0].spawn(await_end(outside)).get(), gyre::would_deadlock);
  CHECK_THROWS_AS(loops[0].spawn(await_end(loops[0])).get(), gyre::would_deadlock);
  CHECK_THROWS_AS(loops[1].spawn(in_child(loops)).get(), gyre::would_deadlock);
}

TEST_CASE("a loop or a group can be destroyed by its own task") {
  auto loop = std::make_unique<gyre::event_loop>(each_driver());
  auto group = std::make_unique<gyre::loop_group>(2);
  auto loop_end = loop->termination_future();
  auto group_end = group->termination_future();
  gyre::event go;
  auto after = loop->spawn([&]() -> gyre::task<loop_state> {
    co_await go.wait();
    loop.reset();
    co_return gyre::this_loop().state();
  });
  group->spawn(forever());
  group->spawn([&]() -> gyre::task<> {
    co_await go.wait();
    group.reset();
  });
  go.set();
  CHECK(after.get() == loop_state::shutdown);
  loop_end.get();
  group_end.get();
}

TEST_CASE("a loop that cannot start throws the cause and the cure, queues nothing, and can start later") {
  gyre::event_loop loop(each_io_driver());
  bool ran = false;
  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit none{.rlim_cur = 0, .rlim_max = usual.rlim_max};
  setrlimit(RLIMIT_NOFILE, &none);
  const std::string message = message_of<std::system_error>([&] { loop.execute([&] { ran = true; }); });
  setrlimit(RLIMIT_NOFILE, &usual);

  CHECK(contains(message, "Too many open files"));
  CHECK(contains(message, "ulimit -n"));
  CHECK(loop.state() == loop_state::not_started);
  settle(loop);
  CHECK_FALSE(ran);
}

TEST_CASE("stragglers are named after five seconds, and waited for") {
  const captured_log log;
  bool finished = false;
  const auto line = std::source_location::current().line();
  const auto straggle = [&]() -> gyre::task<> {
    gyre::set_task_name("slow poke");
    co_await gyre::shield(gyre::sleep_for(4s));
    CHECK_FALSE(log.has("still waiting"));
    co_await gyre::shield(gyre::sleep_for(2s));
    finished = true;
  };
  in_task(
      [&]() -> gyre::task<> {
        gyre::spawn(straggle);
        co_return;
      },
      virtual_time());
  CHECK(finished);
  CHECK(log.count("task \"slow poke\"") == 1);
  CHECK(log.has("lifecycle.cpp:" + std::to_string(line + 5)));
}

TEST_CASE("whatever races with a shutdown is refused, runs once or is cancelled") {
  const auto options = each_driver();
  dice random(1);
  const int rounds = rounds_for_machine(1000);
  for (int round = 0; round < rounds; ++round) {
    std::array<flood, 3> floods;
    gyre::event_loop loop(options);
    std::vector<std::thread> threads;
    threads.reserve(floods.size());
    for (flood& each : floods) threads.emplace_back(&flood::pour, &each, std::ref(loop), random.next());
    busy_wait(random.up_to(500us));
    auto end = random.one_in(2) ? loop.shutdown() : loop.shutdown_gracefully(0s, random.up_to(200us));
    for (std::thread& each : threads) each.join();
    REQUIRE_MESSAGE(end.wait_for(4s), "the loop slept with nobody left to wake it, in round ", round);
    for (flood& each : floods) REQUIRE_MESSAGE(each.adds_up(), "round ", round);
  }
}

TEST_CASE("a member's own graceful shutdown does not take it out of its group's drain") {
  gyre::event may_end;
  gyre::loop_group shards(2);
  auto client = shards[0].spawn([&]() -> gyre::task<int> {
    co_await may_end.wait();
    co_return co_await shards[1].submit([] { return 1; });
  });
  shards.shutdown_gracefully(0s, 1h);
  auto member_end = shards[1].shutdown_gracefully();
  settle(shards[1]);
  CHECK_FALSE(member_end.wait_for(20ms));
  may_end.set();
  CHECK(client.get() == 1);
}

TEST_CASE("a group's hooks run in the order added") {
  std::vector<int> order;
  gyre::loop_group loops(3);
  for (int number = 0; number < 6; ++number) loops.add_shutdown_hook([&order, number] { order.push_back(number); });
  loops.shutdown().get();
  CHECK(order == std::vector{0, 1, 2, 3, 4, 5});
}

TEST_CASE("a destructor on a host's thread serves the hosted loop that its last tasks need") {
  gyre::hosted_loop hosted;
  gyre::event arrived;
  gyre::future<> visitor;
  {
    gyre::event_loop worker;
    visitor = worker.spawn(wait_on(hosted.loop(), arrived));
    settle(worker);
  }
  CHECK(visitor.done());
}
