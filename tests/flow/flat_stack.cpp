// No await may grow the thread's stack. This file is also built without optimisation, with and without ASan.

#include "support/support.hpp"

using namespace testing;

namespace {

constexpr int million = 1'000'000;

gyre::task<int> one() { co_return 1; }

// NOLINTBEGIN(misc-no-recursion): the depth is what is tested
gyre::task<int> nested(int depth) {
  if (depth == 0) co_return 0;
  const int below = co_await nested(depth - 1);
  co_return below + 1;
}

/// Each level wraps the next in another kind of combinator.
gyre::task<int> nested_combinators(int depth, gyre::event* at_bottom) {
  if (depth == 0) {
    if (at_bottom == nullptr) co_return 0;
    at_bottom->set();
    co_await forever();
  }
  auto next = nested_combinators(depth - 1, at_bottom);
  int below = 0;
  if (depth % 4 == 0) {
    below = std::get<0>(co_await gyre::when_all(std::move(next)));
  } else if (depth % 4 == 1) {
    below = co_await gyre::with_timeout(1h, std::move(next));
  } else if (depth % 4 == 2) {
    below = co_await gyre::spawn(std::move(next));
  } else {
    below = co_await gyre::with_scope([&](gyre::scope& /*unused*/) { return std::move(next); });
  }
  co_return below + 1;
}
// NOLINTEND(misc-no-recursion)

gyre::async_generator<int> ones() {
  while (true) co_yield 1;
}

}  // namespace

TEST_CASE("a million awaits in a row") {
  in_task([]() -> gyre::task<> {
    gyre::event ready;
    ready.set();
    auto generator = ones();
    int sum = 0;
    for (int round = 0; round < million; ++round) {
      sum += co_await one();
      sum += *co_await generator.next();
      co_await ready.wait();
      co_await gyre::switch_to(gyre::this_loop());
      co_await std::suspend_never();
    }
    CHECK(sum == 2 * million);
  });
}

TEST_CASE("a million nested tasks") { CHECK(gyre::run(nested(million)) == million); }

TEST_CASE("a million nested combinators") { CHECK(gyre::run(nested_combinators(million, nullptr)) == million); }

TEST_CASE("cancellation reaches the bottom of 100,000 nested combinators") {
  in_task([]() -> gyre::task<> {
    gyre::event at_bottom;
    auto deep = gyre::spawn(nested_combinators(million / 10, &at_bottom));
    co_await at_bottom.wait();
    deep.cancel();
    CHECK(co_await throws<gyre::future_cancelled>(std::move(deep)));
  });
}
