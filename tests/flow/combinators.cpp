#include "flow/timed_tasks.hpp"
#include "support/support.hpp"

#include <stdexcept>

using namespace testing;

namespace {

gyre::task<> note(std::vector<int>& order, int number) {
  order.push_back(number);
  co_return;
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
  CHECK(message_from_running(gyre::when_all(slow_to_stop(fail_after(0s, "second")), fail_after(1s, "first"))) ==
        "first");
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
  CHECK(message_from_running(gyre::when_any(give_after(9s, 1), fail_after(1s, "only"))) == "only");
  CHECK(contains(message_from_running(gyre::when_any(std::vector<gyre::task<>>())), "empty"));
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
  CHECK(message_from_running(gyre::first_success(fail_after(2s, "late"), fail_after(1s, "early"))) == "early");
}

TEST_CASE("with_timeout gives a value or an error however late, and timed_out only for its own deadline") {
  CHECK(gyre::run(gyre::with_timeout(1s, slow_to_stop(give_after(0s, 4))), virtual_time()) == 4);
  CHECK(message_from_running(gyre::with_timeout(1s, slow_to_stop(fail_after(0s, "own error")))) == "own error");
  CHECK(contains(message_from_running(gyre::with_timeout(1s, gyre::sleep_for(2s))), "timed out waiting for a timer"));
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
  CHECK(message_from_running(gyre::as_result(fail_after(0s, "other"))) == "other");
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
  CHECK(message_from_running(gyre::finally(fail_after(1s, "body"), [&] { order.push_back(2); })) == "body");
  in_task(
      [&]() -> gyre::task<> {
        gyre::spawn(gyre::finally(forever(), slow_note));
        co_await gyre::yield();
      },
      virtual_time());
  CHECK(order == std::vector{1, 2, 3});

  CHECK(message_from_running(gyre::finally(give_after(1s, 5), fail_after(1s, "clean-up"))) == "clean-up");
  CHECK(message_from_running(gyre::finally(fail_after(1s, "body"), fail_after(1s, "as well"))) == "body");
  CHECK(log.count("as well") == 1);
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
