#include "flow/timed_tasks.hpp"
#include "support/support.hpp"

#include <stdexcept>

using namespace testing;

namespace {}  // namespace

TEST_CASE("a scope waits for its children on any loop, and gives its function's value") {
  gyre::event_loop other(virtual_time());
  in_task(
      [&]() -> gyre::task<> {
        std::atomic<int> ended{0};
        const auto child = [&](gyre::scope& siblings, int more) -> gyre::task<> {
          co_await gyre::sleep_for(1s);
          if (more > 0) siblings.spawn([&] { ++ended; });
          ++ended;
        };
        const int value = co_await gyre::with_scope(
            [&](gyre::scope& children, int given) -> gyre::task<int> {
              children.spawn(child, std::ref(children), 0);
              children.spawn_on(other, child, std::ref(children), 1);
              co_return given;
            },
            6);
        CHECK(value == 6);
        CHECK(ended == 3);
      },
      virtual_time());
}

TEST_CASE("a scope's first failure cancels the function and the other children") {
  CHECK(message_from_running(gyre::with_scope([](gyre::scope& children) -> gyre::task<> {
          children.spawn(slow_to_stop(give_after(0s, 1)));
          children.spawn(fail_after(1s, "child"));
          co_await forever();
        })) == "child");
  CHECK(message_from_running(gyre::with_scope([](gyre::scope& children) {
          children.spawn(forever());
          throw std::runtime_error("function");
        })) == "function");
  CHECK(contains(
      message_from_running(gyre::with_timeout(1s, gyre::with_scope([](gyre::scope& all) { all.spawn(forever()); }))),
      "timed out"));
}

TEST_CASE("a task group logs failures or shares them, and can be used again after a join") {
  const captured_log log;
  in_task(
      []() -> gyre::task<> {
        gyre::task_group tolerant;
        tolerant.spawn(fail_after(1s, "only logged"));
        tolerant.spawn(give_after(2s, 0));
        CHECK(tolerant.size() == 2);
        co_await tolerant.join();
        CHECK(elapsed() == 2s);

        gyre::task_group strict(gyre::on_failure::cancel_siblings);
        strict.spawn(forever());
        strict.spawn(fail_after(1s, "shared"));
        const bool threw = co_await throws<std::runtime_error>(strict.join());
        CHECK(threw);

        strict.spawn(forever());
        const bool timed_out = co_await throws<gyre::timed_out>(gyre::with_timeout(1s, strict.join()));
        CHECK(timed_out);
        CHECK(strict.size() == 0);
      },
      virtual_time());
  CHECK(log.count("only logged") == 1);
  CHECK_FALSE(log.has("shared"));
}

TEST_CASE("a task that joins its own group gets would_deadlock, and one of another group does not") {
  in_task([]() -> gyre::task<> {
    gyre::task_group own(gyre::on_failure::cancel_siblings);
    gyre::task_group other(gyre::on_failure::cancel_siblings);
    int refusals = 0;
    own.spawn([&]() -> gyre::task<> {
      const bool directly = co_await throws<gyre::would_deadlock>(own.join());
      const bool in_a_child = co_await gyre::with_timeout(1h, throws<gyre::would_deadlock>(own.join()));
      refusals = int{directly} + int{in_a_child};
    });
    other.spawn([&] { return own.join(); });
    co_await other.join();
    CHECK(refusals == 2);
  });
}

TEST_CASE("a timeout around a scope throws exactly when it cut some of the work short") {
  CHECK(contains(message_from_running(gyre::with_timeout(1s, gyre::with_scope([](gyre::scope& children) {
                                                           children.spawn(forever());
                                                           return 3;
                                                         }))),
                 "timed out"));
  gyre::run(gyre::with_timeout(
                1s, gyre::with_scope([](gyre::scope& /*unused*/) { return gyre::shield(gyre::sleep_for(2s)); })),
            virtual_time());
}

TEST_CASE("a scope does not pass for a success when another loop's shutdown cancels a child") {
  gyre::event_loop other;
  const auto abandoned = [&](gyre::scope& children) {
    children.spawn(forever());
    children.spawn_on(other, forever());
    other.shutdown();
  };
  CHECK_THROWS_AS(gyre::run(gyre::with_scope(abandoned)), gyre::future_cancelled);
}

TEST_CASE("the value of a scope's child is gone before the scope returns, and a member function can be its body") {
  struct owner {
    gyre::event_loop other;
    std::atomic<int> live{0};
    void fill(gyre::scope& children, int count) {
      for (; count > 0; --count) children.spawn_on(other, [this] { return tracked(live); });
    }
  } self;
  in_task([&]() -> gyre::task<> {
    for (int round = 0; round < 2000; ++round) {
      co_await gyre::with_scope(&owner::fill, &self, 1);
      REQUIRE(self.live == 0);
    }
  });
}

TEST_CASE("a refused spawn can race with the group's cancellation") {
  gyre::event_loop gone;
  gone.shutdown();
  gyre::task_group group;
  std::atomic<bool> stop{false};
  std::thread canceller([&] {
    while (!stop) group.cancel();
  });
  for (int round = 0; round < 5000; ++round) REQUIRE_THROWS_AS(group.spawn_on(gone, [] {}), gyre::rejected_execution);
  stop = true;
  canceller.join();
  CHECK(group.size() == 0);
}
