#include "support/support.hpp"

#include <stdexcept>

using namespace testing;

namespace {

using std::chrono::seconds;

seconds elapsed() { return std::chrono::floor<seconds>(gyre::loop_clock::now().time_since_epoch()); }

gyre::task<int> give_after(seconds delay, int value) {
  co_await gyre::sleep_for(delay);
  co_return value;
}

gyre::task<int> fail_after(seconds delay, const char* message) {
  co_await gyre::sleep_for(delay);
  throw std::runtime_error(message);
}

/// Waits to be cancelled, takes two seconds to tidy up, and then awaits `last`.
gyre::task<int> slow_to_stop(gyre::task<int> last) {
  co_await throws<gyre::cancelled>(forever());
  co_await gyre::shield(gyre::sleep_for(2s));
  co_return co_await gyre::shield(std::move(last));
}

gyre::task<> note(std::vector<int>& order, int number) {
  order.push_back(number);
  co_return;
}

/// Runs on virtual time, and gives the message of the exception.
template <class A>
std::string failure_of(A awaitable) {
  return message_of<std::exception>(
      [&] { std::ignore = gyre::run(gyre::when_all(std::move(awaitable)), virtual_time()); });
}

}  // namespace

TEST_CASE("when_all runs its children at once, and gives every value") {
  in_task(
      []() -> gyre::task<> {
        const auto pack =
            co_await gyre::when_all(give_after(2s, 1), gyre::sleep_for(3s), gyre::spawn(give_after(1s, 3)));
        CHECK((pack == std::tuple(1, std::monostate(), 3)));
        CHECK(elapsed() == 3s);

        std::vector<gyre::task<int>> tasks;
        for (const int value : {3, 1, 2}) tasks.push_back(give_after(seconds(value), value));
        const auto values = co_await gyre::when_all(std::move(tasks));
        CHECK(values == std::vector{3, 1, 2});

        const auto nothing = co_await gyre::when_all(std::vector<gyre::task<int>>());
        CHECK(nothing.empty());
        co_await gyre::when_all();
      },
      virtual_time());
}

TEST_CASE("children start in order, whatever their kind") {
  in_task([]() -> gyre::task<> {
    const gyre::channel<int> order(8);
    const auto send = [&](int number) -> gyre::task<> { co_await order.send(number); };
    co_await gyre::when_all(send(1), order.send(2), gyre::when_all(send(3), order.send(4)), send(5));
    for (int expected = 1; expected <= 5; ++expected) CHECK(*order.try_receive() == expected);
  });
}

TEST_CASE("when_all's first failure cancels the siblings, waits for them and is rethrown; later ones are logged") {
  const captured_log log;
  CHECK(failure_of(gyre::when_all(slow_to_stop(fail_after(0s, "second")), fail_after(1s, "first"))) == "first");
  CHECK(log.count("second") == 1);
  CHECK_FALSE(log.has("first"));
}

TEST_CASE("when_any gives every value there is, and logs failures beside them") {
  const captured_log log;
  in_task(
      []() -> gyre::task<> {
        const auto [slow, winner, stubborn, failing] =
            co_await gyre::when_any(give_after(9s, 1), give_after(1s, 2), slow_to_stop(give_after(0s, 3)),
                                    slow_to_stop(fail_after(0s, "beside")));
        CHECK_FALSE(slow);
        CHECK(winner == 2);
        CHECK(stubborn == 3);
        CHECK_FALSE(failing);
        CHECK(elapsed() == 3s);
      },
      virtual_time());
  CHECK(log.count("beside") == 1);
  CHECK(failure_of(gyre::when_any(give_after(9s, 1), fail_after(1s, "only"))) == "only");
  CHECK(contains(failure_of(gyre::when_any(std::vector<gyre::task<>>())), "empty"));
}

TEST_CASE("when_any over a range of borrowed futures leaves the losers running") {
  in_task(
      []() -> gyre::task<> {
        std::vector<gyre::future<int>> futures;
        for (const int value : {5, 1}) futures.push_back(gyre::spawn(give_after(seconds(value), value)));
        const auto first = co_await gyre::when_any(futures);
        CHECK((first == std::vector<std::optional<int>>{std::nullopt, 1}));
        const int loser = co_await futures[0];
        CHECK(loser == 5);
      },
      virtual_time());
}

TEST_CASE("first_success outlasts failures") {
  const auto values =
      gyre::run(gyre::first_success(fail_after(1s, "a"), give_after(2s, 7), give_after(3s, 8)), virtual_time());
  CHECK((values == std::tuple(std::optional<int>(), std::optional(7), std::optional<int>())));
  CHECK(failure_of(gyre::first_success(fail_after(2s, "late"), fail_after(1s, "early"))) == "early");
}

TEST_CASE("with_timeout gives a value or an error however late, and timed_out only for its own deadline") {
  CHECK(gyre::run(gyre::with_timeout(1s, slow_to_stop(give_after(0s, 4))), virtual_time()) == 4);
  CHECK(failure_of(gyre::with_timeout(1s, slow_to_stop(fail_after(0s, "own error")))) == "own error");
  CHECK(contains(failure_of(gyre::with_timeout(1s, gyre::sleep_for(2s))), "timed out waiting for a timer"));
  in_task(
      []() -> gyre::task<> {
        const auto inner = [&]() -> gyre::task<bool> {
          co_return co_await throws<gyre::cancelled>(gyre::with_timeout(5s, forever()));
        };
        const bool inner_saw_cancellation = co_await gyre::with_deadline(gyre::loop_clock::now() + 1s, inner());
        CHECK(inner_saw_cancellation);
        CHECK(gyre::this_loop().stats().timers == 0);
      },
      virtual_time());
}

TEST_CASE("cancellation from outside beats timed_out, also when it comes second") {
  in_task(
      []() -> gyre::task<> {
        const auto unwinding = []() -> gyre::task<> { co_await gyre::finally(forever(), gyre::sleep_for(5s)); };
        auto work = gyre::spawn(gyre::with_timeout(1s, unwinding()));
        co_await gyre::sleep_for(2s);
        work.cancel();
        const bool was_cancelled = co_await throws<gyre::future_cancelled>(std::move(work));
        CHECK(was_cancelled);
        CHECK(elapsed() == 6s);
      },
      virtual_time());
}

TEST_CASE("activity pushes an idle deadline back") {
  in_task(
      []() -> gyre::task<> {
        gyre::idle_deadline idle(3s);
        const auto active_for_ten = [&]() -> gyre::task<> {
          for (int second = 0; second < 10; ++second) {
            co_await gyre::sleep_for(1s);
            idle.touch();
          }
          co_await forever();
        };
        const bool timed_out = co_await throws<gyre::timed_out>(gyre::with_deadline(idle, active_for_ten()));
        CHECK(timed_out);
        CHECK(elapsed() == 13s);
      },
      virtual_time());
}

TEST_CASE("as_result turns a system_error into a value, and lets the rest through") {
  const auto broken_pipe = []() -> gyre::task<int> {
    co_await gyre::yield();
    throw std::system_error(std::make_error_code(std::errc::broken_pipe));
  };
  CHECK(gyre::run(gyre::as_result(broken_pipe())).error() == std::errc::broken_pipe);
  CHECK(gyre::run(gyre::as_result(give_after(0s, 2))).value() == 2);
  const auto late = gyre::run(gyre::as_result(gyre::with_timeout(0s, forever())));
  CHECK(late.error() == std::errc::timed_out);
  CHECK_THROWS_AS(late.value(), gyre::timed_out);
  CHECK(failure_of(gyre::as_result(fail_after(0s, "other"))) == "other");
}

TEST_CASE("finally cleans up however the body ends, a loop's shutdown included") {
  const captured_log log;
  std::vector<int> order;
  const auto slow_note = [&]() -> gyre::task<> {
    co_await gyre::when_all(give_after(1s, 0),
                            gyre::with_scope([](gyre::scope& inner) { inner.spawn(gyre::yield()); }));
    order.push_back(3);
  };
  CHECK(gyre::run(gyre::finally(give_after(1s, 5), note(order, 1)), virtual_time()) == 5);
  CHECK(failure_of(gyre::finally(fail_after(1s, "body"), [&] { order.push_back(2); })) == "body");
  in_task(
      [&]() -> gyre::task<> {
        gyre::spawn(gyre::finally(forever(), slow_note));
        co_await gyre::yield();
      },
      virtual_time());
  CHECK(order == std::vector{1, 2, 3});

  CHECK(failure_of(gyre::finally(give_after(1s, 5), fail_after(1s, "clean-up"))) == "clean-up");
  CHECK(failure_of(gyre::finally(fail_after(1s, "body"), fail_after(1s, "as well"))) == "body");
  CHECK(log.count("as well") == 1);
}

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
  CHECK(failure_of(gyre::with_scope([](gyre::scope& children) -> gyre::task<> {
          children.spawn(slow_to_stop(give_after(0s, 1)));
          children.spawn(fail_after(1s, "child"));
          co_await forever();
        })) == "child");
  CHECK(failure_of(gyre::with_scope([](gyre::scope& children) {
          children.spawn(forever());
          throw std::runtime_error("function");
        })) == "function");
  CHECK(contains(failure_of(gyre::with_timeout(1s, gyre::with_scope([](gyre::scope& all) { all.spawn(forever()); }))),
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

TEST_CASE("offload runs elsewhere, side by side, and comes back with the value or the exception") {
  in_task(
      []() -> gyre::task<> {
        gyre::event_loop& home = gyre::this_loop();
        std::atomic<int> present{0};
        const auto meet = [&](std::unique_ptr<int> value) {
          ++present;
          return eventually([&] { return present == 2; }) && !home.in_event_loop() ? *value : 0;
        };
        const auto pair = co_await gyre::when_all(gyre::offload(meet, std::make_unique<int>(1)),
                                                  gyre::offload(meet, std::make_unique<int>(2)));
        CHECK((pair == std::tuple(1, 2)));
        CHECK(home.in_event_loop());
        const bool threw = co_await throws<std::range_error>(gyre::offload([] { throw std::range_error("far"); }));
        CHECK(threw);
      },
      each_driver());
}

TEST_CASE("a cancelled offload never runs if it was queued, and is waited for if it had started") {
  gyre::set_offload_limits(1, 1ms);
  in_task([]() -> gyre::task<> {
    std::atomic<bool> started{false};
    auto running = gyre::spawn(gyre::offload([&] {
      started = true;
      return eventually(gyre::cancellation_requested);
    }));
    while (!started) co_await gyre::sleep_for(100us);

    bool ran = false;
    const bool timed_out =
        co_await throws<gyre::timed_out>(gyre::with_timeout(5ms, gyre::offload([&] { ran = true; })));
    CHECK(timed_out);
    CHECK_FALSE(ran);
    running.cancel();
    const bool saw_cancellation = co_await running;
    CHECK(saw_cancellation);
  });
  CHECK(eventually([] { return threads_named("gyre-offload").empty(); }));
  gyre::set_offload_limits(64);
}

TEST_CASE("a timeout around a scope throws exactly when it cut some of the work short") {
  CHECK(contains(failure_of(gyre::with_timeout(1s, gyre::with_scope([](gyre::scope& children) {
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

TEST_CASE("a task that is already cancelled still cleans up, can switch behind a shield, and loses no finished work") {
  gyre::event_loop other;
  std::vector<int> order;
  const auto after_cancellation = [&]() -> gyre::task<bool> {
    auto finished = gyre::spawn([] { return 2; });
    co_await throws<gyre::cancelled>(forever());
    co_await throws<gyre::cancelled>(gyre::with_timeout(1h, gyre::finally(forever(), note(order, 1))));
    const int value = co_await gyre::with_timeout(1h, std::move(finished));
    order.push_back(value);
    co_await gyre::shield(gyre::switch_to(other));
    co_return other.in_event_loop();
  };
  CHECK(gyre::run(gyre::with_timeout(1ms, after_cancellation())));
  CHECK(order == std::vector{1, 2});
}

TEST_CASE("a when_all that times out leaves borrowed futures their values") {
  in_task(
      []() -> gyre::task<> {
        std::vector<gyre::future<int>> futures;
        for (const int value : {1, 5}) futures.push_back(gyre::spawn(give_after(seconds(value), value)));
        const bool timed_out = co_await throws<gyre::timed_out>(gyre::with_timeout(2s, gyre::when_all(futures)));
        CHECK(timed_out);
        const auto values = co_await gyre::when_all(futures);
        CHECK(values == std::vector{1, 5});
      },
      virtual_time());
}
