// Trees of tasks run depth first.

#include "support/support.hpp"

#include <numeric>
#include <stdexcept>

// NOLINTBEGIN(misc-no-recursion): trees are what is tested
namespace {

using gyre::task;
using testing::in_task;

/// Waits that are always ready. Every 256 of them force a yield.
task<> pass_ready_waits(int count) {
  gyre::event open;
  open.set();
  for (; count > 0; --count) co_await open.wait();
}

struct census {
  std::vector<int> order;
  int live = 0;
  int most_live = 0;
  int waits_in_a_leaf = 0;
};

/// The nodes are numbered in the order in which they should begin.
task<> visit(census& seen, int number, int height, bool as_range) {
  seen.order.push_back(number);
  seen.most_live = std::max(seen.most_live, ++seen.live);
  const auto child = [&](int index) {
    return visit(seen, number + 1 + index * ((1 << height) - 1), height - 1, as_range);
  };
  if (height == 0) {
    co_await pass_ready_waits(seen.waits_in_a_leaf);
  } else if (as_range) {
    std::array children{child(0), child(1)};
    co_await gyre::when_all(children);
  } else {
    co_await gyre::when_all(gyre::with_timeout(1h, child(0)), gyre::shield(child(1)));
  }
  --seen.live;
}

task<> search_in_vain(census& seen, int height) {
  seen.most_live = std::max(seen.most_live, ++seen.live);
  if (height == 0) {
    co_await pass_ready_waits(20);
  } else {
    try {
      co_await gyre::first_success(search_in_vain(seen, height - 1), search_in_vain(seen, height - 1));
    } catch (const std::out_of_range&) {  // NOLINT(bugprone-empty-catch): it is thrown below
    }
  }
  --seen.live;
  throw std::out_of_range("not here");
}

template <class Bottom>
task<> at_depth(int depth, Bottom bottom) {
  if (depth == 0) co_return co_await bottom();
  co_await gyre::when_all(at_depth(depth - 1, bottom), pass_ready_waits(0));
}

task<long> fibonacci(int number) {
  if (number < 2) co_return number;
  const auto both = co_await gyre::when_all(fibonacci(number - 1), fibonacci(number - 2));
  co_return std::get<0>(both) + std::get<1>(both);
}

}  // namespace

TEST_CASE("a tree that never has to wait begins its tasks depth first, at any depth and across forced yields") {
  for (const auto& [above, waits] : {std::pair{0, 0}, {0, 700}, {9, 0}, {100, 3}}) {
    for (const bool as_range : {false, true}) {
      constexpr int height = 10;
      census seen{.order = {}, .waits_in_a_leaf = waits};
      gyre::run(at_depth(above, [&] { return visit(seen, 0, height, as_range); }));
      std::vector<int> expected((2 << height) - 1);
      std::iota(expected.begin(), expected.end(), 0);
      CHECK((seen.order == expected));
      CHECK(seen.most_live == height + 1);
    }
  }
}

TEST_CASE("the first of a race's ready children wins at any depth") {
  for (int depth = 0; depth < 40; ++depth) {
    gyre::run(at_depth(depth, []() -> task<> {
      const auto first = co_await gyre::when_any(pass_ready_waits(1000), gyre::sleep_for(0s));
      CHECK((std::get<0>(first) && !std::get<1>(first)));
    }));
  }
}

TEST_CASE("a large tree lets timers and other tasks run, and can be cancelled half way") {
  in_task([]() -> task<> {
    int turns = 0;
    const auto count_turns = [&]() -> task<> {
      for (;; ++turns) co_await gyre::yield();
    };
    const auto ended = co_await gyre::as_result(gyre::with_timeout(20ms, gyre::when_all(count_turns(), fibonacci(90))));
    CHECK(ended.error() == std::errc::timed_out);
    CHECK(turns > 0);
  });
}

TEST_CASE("a tree that would take years loses a race to the children after it") {
  for (const int depth : {0, 30}) {
    gyre::run(at_depth(depth, []() -> task<> {
      const auto outer =
          co_await gyre::when_any(gyre::when_any(fibonacci(90), gyre::sleep_for(1ms)), gyre::sleep_for(1h));
      CHECK(std::get<1>(std::get<0>(outer).value()).has_value());
    }));
  }
}

TEST_CASE("a race's later children begin as soon, whatever has run before it or encloses it") {
  const auto race = [](const auto& self, census& seen, int enclosing) -> task<> {
    if (enclosing == 0) {
      co_await gyre::when_any(visit(seen, 0, 28, true), pass_ready_waits(0));
    } else {
      co_await gyre::when_any(self(self, seen, enclosing - 1), testing::forever());
    }
  };
  gyre::run(at_depth(1, [&]() -> task<> {
    for (int round = 0; round < 8; ++round) {
      census seen{.order = {}, .waits_in_a_leaf = 10};
      co_await race(race, seen, round);
      CHECK(seen.order.size() < 10'000);
    }
  }));
}

TEST_CASE("many children that loop on what is always ready begin in linear time") {
  constexpr std::size_t count = 200;
  std::size_t begun = 0;
  std::size_t waits = 0;
  const auto loop_until_all_have_begun = [&]() -> task<> {
    ++begun;
    while (begun < count) {
      ++waits;
      co_await gyre::sleep_for(0s);
    }
  };
  std::vector<task<>> children;
  children.reserve(count);
  while (children.size() < count) children.push_back(loop_until_all_have_begun());
  gyre::run(gyre::when_all(std::move(children)));
  CHECK(waits < 20'000 + 256 * count);
}

TEST_CASE("a timeout around a combinator says how many children that had") {
  const auto wait_in_vain = [] {
    gyre::run(gyre::with_timeout(1ms, gyre::when_all(testing::forever(), testing::forever())));
  };
  CHECK(testing::contains(testing::message_of<gyre::timed_out>(wait_in_vain), "all of 2"));
}

TEST_CASE("a large tree of races stays narrow") {
  census seen;
  CHECK_THROWS_AS(gyre::run(search_in_vain(seen, 16)), std::out_of_range);
  CHECK(seen.most_live < (2 << 16) / 50);
}

TEST_CASE("a child that loops for ever on what is always ready lets its siblings begin") {
  const auto loop_on_waits = []() -> task<> {
    while (true) co_await pass_ready_waits(1);
  };
  const auto loop_on_trees = [](int size) -> task<> {
    while (true) static_cast<void>(co_await gyre::as_result(fibonacci(size)));
  };
  for (const int depth : {0, 30}) {
    gyre::run(at_depth(depth, [&]() -> task<> {
      const auto first =
          co_await gyre::when_any(loop_on_waits(), loop_on_trees(1), loop_on_trees(18), pass_ready_waits(0));
      CHECK(std::get<3>(first).has_value());
    }));
  }
}

TEST_CASE("children that change loops while their tree is cancelled from afar all end before it does") {
  gyre::loop_group loops(2);
  testing::dice random(1);
  std::atomic<int> live{0};
  const auto wander = [&](testing::tracked /*held*/) -> task<> {
    for (std::size_t step = 0;; ++step) co_await gyre::switch_to(loops[step % 2]);
  };
  const auto wanderers = [&]() -> task<> {
    co_await gyre::when_all(wander(testing::tracked(live)), wander(testing::tracked(live)));
  };
  for (int round = 0; round < testing::rounds_for_machine(3000); ++round) {
    auto tree = loops[0].spawn(at_depth(static_cast<int>(random.below(40)), wanderers));
    testing::busy_wait(random.up_to(30us));
    tree.cancel();
    REQUIRE_THROWS_AS(tree.get(), gyre::future_cancelled);
    REQUIRE(live == 0);
  }
}
// NOLINTEND(misc-no-recursion)
