#include "support/support.hpp"

#include <stdexcept>

using namespace testing;

TEST_CASE("a promise can end its future as cancelled") {
  const gyre::promise<int> source;
  auto result = source.get_future();
  CHECK(source.set_cancelled());
  CHECK(!source.set_value(1));
  CHECK_THROWS_AS(result.get(), gyre::future_cancelled);
  CHECK_THROWS_AS(result.get(), std::logic_error);
}

TEST_CASE("the first copy of a promise to give a result wins, and the last to go breaks it") {
  gyre::future<int> value;
  {
    const gyre::promise<int> original;
    value = original.get_future();
    CHECK_THROWS_AS(std::ignore = original.get_future(), std::logic_error);
    SUBCASE("kept") {
      CHECK(gyre::promise<int>(original).set_value(1));
      CHECK_FALSE(original.set_value(2));
      CHECK(value.get() == 1);
      return;
    }
    SUBCASE("failed") {
      original.set_exception(std::make_exception_ptr(std::range_error("far")));
      CHECK_THROWS_AS(value.get(), std::range_error);
      return;
    }
    SUBCASE("dropped") { CHECK_FALSE(value.done()); }
  }
  CHECK_THROWS_AS(value.get(), gyre::broken_promise);
}

TEST_CASE("on_cancel hears of a timeout, and a value that comes all the same is not lost") {
  in_task([]() -> gyre::task<> {
    const gyre::promise<int> call;
    std::thread library;
    call.on_cancel([&] { library = std::thread([call] { call.set_value(5); }); });
    const int late = co_await gyre::with_timeout(1ms, call.get_future());
    CHECK(late == 5);
    library.join();

    const gyre::promise<int> deaf;
    const bool timed_out = co_await throws<gyre::timed_out>(gyre::with_timeout(1ms, deaf.get_future()));
    CHECK(timed_out);
    CHECK_FALSE(deaf.set_value(1));
  });
}

TEST_CASE("a promise is broken when only its own on_cancel handler still holds it") {
  std::atomic<int> live{0};
  std::optional<gyre::promise<int>> last(std::in_place);
  gyre::future<int> answer = last->get_future();
  last->on_cancel([copy = *last, held = tracked(live)] { copy.set_value(0); });
  CHECK_FALSE(answer.done());
  last.reset();
  REQUIRE(answer.done());
  CHECK_THROWS_AS(answer.get(), gyre::broken_promise);
  CHECK(live == 0);
}
