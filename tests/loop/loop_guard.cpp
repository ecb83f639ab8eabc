#include <gyre/loop/loop_guard.hpp>

#include "support/support.hpp"

#include <optional>
#include <string>
#include <thread>

using gyre::loop_state;

TEST_CASE(
    "a loop that has shut down runs what its guard posts and spawns, and terminates when the last copy has gone") {
  gyre::event_loop loop({.max_pending_tasks = 1});
  std::optional<gyre::loop_guard> guard(std::in_place, loop);
  std::optional<gyre::loop_guard> copy = guard;
  auto ended = loop.shutdown();
  CHECK_THROWS_AS(loop.execute([] {}), gyre::rejected_execution);

  std::vector<int> order;
  for (int number = 0; number < 3; ++number) guard->post([&order, number] { order.push_back(number); });
  CHECK_NOTHROW(guard->spawn(gyre::shield(gyre::sleep_for(1ms))).get());
  CHECK_THROWS_AS(guard->spawn(testing::forever()).get(), gyre::future_cancelled);
  CHECK(order == std::vector{0, 1, 2});

  guard.reset();
  CHECK_FALSE(ended.wait_for(20ms));
  copy.reset();
  ended.get();
  CHECK_THROWS_AS(gyre::loop_guard{loop}, gyre::rejected_execution);
}

TEST_CASE("a graceful shutdown waits for a guard, which may go on the loop itself") {
  gyre::loop_group loops(2);
  auto guard = std::make_shared<gyre::loop_guard>(loops);
  auto ended = loops.shutdown_gracefully(0s, 1h);
  CHECK_FALSE(ended.wait_for(20ms));
  CHECK(loops.state() == loop_state::shutting_down);
  const gyre::loop_guard* last = guard.get();
  std::atomic<bool> posted{false};
  last->post([&posted, kept = std::move(guard)] { posted.wait(false); });
  posted = true;
  posted.notify_one();
  CHECK(ended.wait_for(30s));
}

TEST_CASE("a group that is draining waits for a guard on a loop that had gone quiet") {
  gyre::loop_group loops(2);
  testing::settle(loops[0]);
  testing::loop_blocker busy(loops[1]);
  auto ended = loops.shutdown_gracefully(0s, 1h);
  CHECK_FALSE(ended.wait_for(20ms));
  std::optional<gyre::loop_guard> guard(std::in_place, loops[0]);
  busy.release();
  CHECK_FALSE(ended.wait_for(50ms));
  CHECK(loops[0].state() == loop_state::shutting_down);
  CHECK(loops[1].state() == loop_state::shutting_down);
  guard.reset();
  CHECK(ended.wait_for(30s));
}

TEST_CASE("a guard's posts start in the order in which they were made, on whatever threads") {
  gyre::event_loop loop;
  const gyre::loop_guard guard(loop);
  std::string order;
  const auto post = [&](char name) { guard.post([&order, name] { order += name; }); };
  const auto post_in_turn = [&] {
    std::thread(post, '1').join();
    post('2');
    std::thread(post, '3').join();
  };
  loop.submit(post_in_turn).get();
  testing::settle(loop);
  CHECK(order == "123");
}

TEST_CASE("a guard that races with a shutdown is refused, or has its post run") {
  for (int round = 0; round < testing::rounds_for_machine(2000); ++round) {
    gyre::event_loop loop;
    testing::settle(loop);
    auto ended = loop.shutdown();
    testing::busy_wait(round * 20ns);
    bool is_accepted = true;
    bool has_run = false;
    try {
      gyre::loop_guard(loop).post([&] { has_run = true; });
    } catch (const gyre::rejected_execution&) {
      is_accepted = false;
    }
    ended.get();
    REQUIRE(has_run == is_accepted);
  }
}
