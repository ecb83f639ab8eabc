#include <gyre/future/future.hpp>

#include "support/support.hpp"

#include <source_location>
#include <stdexcept>
#include <stop_token>

using namespace testing;

namespace {

gyre::task<> wait_then_note(bool& unwound) {
  try {
    co_await forever();
  } catch (const gyre::cancelled&) {
    unwound = true;
    throw;
  }
}

template <class T>
gyre::task<T> borrow(gyre::future<T>& lent) {
  co_return co_await lent;
}

}  // namespace

TEST_CASE("cancelled is not a std::exception, and future_cancelled is") {
  CHECK_FALSE(std::is_base_of_v<std::exception, gyre::cancelled>);
  CHECK(std::is_base_of_v<std::exception, gyre::future_cancelled>);
}

TEST_CASE("a future has one consumer, and outlives its loop") {
  gyre::future<int> answer;
  CHECK(contains(message_of<std::logic_error>([&] { answer.get(); }), "empty"));
  {
    gyre::event_loop loop;
    answer = loop.submit([] { return 42; });
  }
  answer.cancel();
  CHECK(answer.done());
  CHECK(answer.get() == 42);
  CHECK(contains(message_of<std::logic_error>([&] { answer.get(); }), "already taken"));
}

TEST_CASE("wait_for gives up in time, and the future can be waited for again") {
  const gyre::promise<int> later;
  auto value = later.get_future();
  CHECK_FALSE(value.wait_for(0s));
  CHECK_FALSE(value.wait_for(2ms));
  std::thread setter([&] { later.set_value(1); });
  CHECK(value.wait_for(std::chrono::hours::max()));
  setter.join();
  CHECK(value.get() == 1);
}

TEST_CASE("an exception without a consumer is logged once, escaped, with the place of the spawn") {
  const captured_log log;
  gyre::event_loop loop;
  const auto line = std::source_location::current().line();
  loop.spawn([](int, int) -> gyre::task<> { co_await gyre::with_timeout(0s, forever()); }, 1, 2);
  loop.execute([] { throw std::runtime_error("two\nlines"); });
  auto consumed = loop.submit([] { throw std::runtime_error("seen"); });
  CHECK_THROWS_AS(consumed.get(), std::runtime_error);
  loop.shutdown_gracefully().get();

  CHECK(log.count("future.cpp:" + std::to_string(line + 1) + " failed") == 1);
  CHECK(log.count("future.cpp:" + std::to_string(line + 2) + R"( failed: "two\nlines")") == 1);
  CHECK_FALSE(log.has("seen"));
}

TEST_CASE("work that is cancelled before it begins never does, and what it owned is gone when it is done") {
  std::atomic<int> live{0};
  gyre::event_loop loop;
  loop_blocker blocker(loop);
  bool ran = false;
  auto plain = loop.submit([&](const tracked& /*held*/) { ran = true; }, tracked(live));
  auto coroutine = loop.spawn(
      [&](tracked /*held*/) -> gyre::task<> {
        ran = true;
        co_return;
      },
      tracked(live));
  plain.cancel();
  coroutine.cancel();
  blocker.release();
  CHECK_THROWS_AS(plain.get(), gyre::future_cancelled);
  CHECK_THROWS_AS(coroutine.get(), gyre::future_cancelled);
  CHECK(live == 0);
  CHECK_FALSE(ran);
}

TEST_CASE("a callable and its arguments live until its task ends, however many there are") {
  gyre::event_loop loop;
  auto owned = std::make_unique<std::string>(100, 'x');
  auto sum = loop.spawn(
      [owned = std::move(owned)](const std::string& text, int a, int b, int c, int d,
                                 int e) -> gyre::task<std::size_t> {
        co_await gyre::sleep_for(1ms);
        co_return owned->size() + text.size() + static_cast<std::size_t>(a + b + c + d + e);
      },
      std::string(50, 'y'), 1, 1, 1, 1, 1);
  CHECK(sum.get() == 155);
  const auto measure = [](const std::string& converted) -> gyre::task<std::size_t> {
    co_await gyre::yield();
    co_return converted.find('!');
  };
  CHECK(loop.spawn(measure, "a literal that is too long for a small string!").get() == 45);
  CHECK(gyre::run(loop.submit([text = std::string("owned")] { return text.size(); })) == 5);
  CHECK(loop.submit(&std::string::size, std::string("abc")).get() == 3);
}

TEST_CASE("cancellation stays in force, and every wait checks it even when ready") {
  gyre::event_loop loop;
  gyre::event started;
  gyre::channel<int> ready(1);
  REQUIRE(ready.try_send(1));
  int refused = 0;
  auto work = loop.spawn([&]() -> gyre::task<> {
    started.set();
    refused += co_await throws<gyre::cancelled>(forever());
    refused += co_await throws<gyre::cancelled>(ready.receive());
    refused += co_await throws<gyre::cancelled>(started.wait());
    refused += co_await throws<gyre::cancelled>(gyre::yield());
    refused += co_await throws<gyre::cancelled>(gyre::switch_to(loop));
    refused += co_await throws<gyre::cancelled>(gyre::offload([] {}));
    refused += co_await throws<gyre::cancelled>(gyre::when_all(started.wait()));
    refused += gyre::cancellation_requested();
  });
  gyre::run(started.wait());
  work.cancel();
  work.get();
  CHECK(refused == 8);
  CHECK(ready.size() == 1);
}

TEST_CASE("cancelling the wait for an owned future cancels the work and waits for its end") {
  gyre::event_loop other;
  in_task([&]() -> gyre::task<> {
    bool unwound = false;
    auto work = other.spawn(wait_then_note(unwound));
    co_await other.submit([] {});
    const bool timed_out = co_await throws<gyre::timed_out>(gyre::with_timeout(1ms, std::move(work)));
    CHECK(timed_out);
    CHECK(unwound);
  });
}

TEST_CASE("cancelling the wait for a borrowed future ends only the wait") {
  in_task([]() -> gyre::task<> {
    const gyre::promise<int> later;
    auto value = later.get_future();
    const bool timed_out = co_await throws<gyre::timed_out>(gyre::with_timeout(1ms, value));
    CHECK(timed_out);
    CHECK_FALSE(value.done());

    auto first = gyre::spawn(borrow(value));
    co_await gyre::yield();
    const bool second_refused = co_await throws<std::logic_error>(borrow(value));
    CHECK(second_refused);
    later.set_value(9);
    const int given = co_await first;
    CHECK(given == 9);
  });
}

TEST_CASE("a borrowed future may be dropped during the wait, before or after its work ends") {
  for (const bool drop_first : {true, false}) {
    in_task([drop_first]() -> gyre::task<> {
      std::optional<gyre::promise<std::string>> source(std::in_place);
      auto borrowed = source->get_future();
      auto waiting = gyre::spawn([&]() -> gyre::task<std::string> { co_return co_await borrowed; });
      co_await gyre::yield();
      if (drop_first) borrowed = {};
      source->set_value(std::string(100, 'x'));
      source.reset();
      borrowed = {};
      const std::string given = co_await waiting;
      CHECK(given == std::string(100, 'x'));
    });
  }
}

TEST_CASE("a borrowed future that has finished may be dropped while its task yields or waits for a sibling") {
  in_task([]() -> gyre::task<> {
    const std::string text(100, 'x');
    gyre::future<std::string> borrowed;
    const auto renew = [&] {
      const gyre::promise<std::string> source;
      source.set_value(text);
      borrowed = source.get_future();
    };
    const auto drop = [&] { borrowed = {}; };

    renew();
    gyre::this_loop().execute(drop);
    const auto both = co_await gyre::when_all(borrowed, gyre::yield());
    CHECK(std::get<0>(both) == text);

    gyre::this_loop().execute(drop);
    do {  // Until the budget of ready waits forces a yield.
      renew();
      const std::string given = co_await borrowed;
      REQUIRE(given == text);
    } while (borrowed.valid());
  });
}

TEST_CASE("a result is destroyed once, whichever of its end, a cancellation and the future's drop comes first") {
  std::atomic<int> live{0};
  gyre::event_loop loop;
  for (int round = 0; round < rounds_for_machine(100'000); ++round) {
    const auto work = loop.submit([&live] { return tracked(live); });
    if (round % 3 == 0) work.cancel();
    if (round % 5 == 0) work.wait_for(std::chrono::nanoseconds(round % 400));
  }
  settle(loop);
  CHECK(live == 0);
}

TEST_CASE("blocking on a loop's thread is would_deadlock") {
  gyre::event_loop loop;
  const gyre::promise<> never;
  auto pending = never.get_future();
  const gyre::channel<int> empty(1);
  CHECK_THROWS_AS(loop.submit([&] { pending.get(); }).get(), gyre::would_deadlock);
  CHECK_THROWS_AS(loop.submit([&] { pending.wait_for(1s); }).get(), gyre::would_deadlock);
  CHECK_THROWS_AS(loop.submit([&] { return empty.blocking_receive(); }).get(), gyre::would_deadlock);
  CHECK_THROWS_AS(loop.submit([] { gyre::run(gyre::yield()); }).get(), gyre::would_deadlock);
}

TEST_CASE("a stop token cancels a future") {
  gyre::event_loop loop;
  std::stop_source source;  // NOLINT(misc-const-correctness): request_stop is const only in libstdc++ 12
  auto work = loop.spawn(forever());
  const gyre::cancel_on_stop link(source.get_token(), work);
  CHECK_FALSE(work.wait_for(1ms));
  source.request_stop();
  CHECK_THROWS_AS(work.get(), gyre::future_cancelled);
}

TEST_CASE("a task that ignores its cancellation and keeps yielding does not hold its loop") {
  gyre::event_loop loop;
  std::atomic<bool> stop{false};
  auto stubborn = loop.spawn([&]() -> gyre::task<> {
    while (!stop) co_await throws<gyre::cancelled>(gyre::yield());
  });
  settle(loop);
  stubborn.cancel();
  loop.schedule(1ms, [&] { stop = true; }).get();
  stubborn.get();
}
