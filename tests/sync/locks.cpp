#include "support/support.hpp"

using namespace testing;

namespace {

gyre::task<> take_turn(gyre::semaphore& places, std::size_t count, std::vector<std::size_t>& order) {
  const auto held = co_await places.acquire(count);
  order.push_back(count);
}

}  // namespace

TEST_CASE("a mutex excludes across loops and awaits, and its guard can move") {
  gyre::mutex shared;
  int total = 0;
  gyre::loop_group loops(2);
  const auto add = [&]() -> gyre::task<> {
    for (int time = 0; time < 2000; ++time) {
      auto taken = co_await shared.lock();
      const int before = total;
      const gyre::mutex::guard moved = std::move(taken);
      co_await gyre::switch_to(loops.next());
      total = before + 1;
    }
  };
  gyre::run(gyre::when_all(loops.spawn(add), loops.spawn(add), loops.spawn(add)));
  CHECK(total == 6000);
}

TEST_CASE("a semaphore serves in order, and a cancelled waiter lets those behind it through") {
  in_task([]() -> gyre::task<> {
    gyre::semaphore places(2);
    std::vector<std::size_t> order;
    auto large = gyre::spawn(take_turn(places, 3, order));
    auto small = gyre::spawn(take_turn(places, 1, order));
    co_await gyre::yield();
    CHECK(order.empty());
    CHECK_FALSE(static_cast<bool>(places.try_acquire()));
    large.cancel();
    co_await small;
    CHECK(order == std::vector<std::size_t>{1});

    places.try_acquire(2).forget();
    CHECK(places.available() == 0);
    places.release(5);
    CHECK(places.available() == 5);
  });
}

TEST_CASE("an event resumes each waiter on its own loop, and may be destroyed as soon as it is set") {
  gyre::loop_group loops(2);
  auto ready = std::make_unique<gyre::event>();
  std::vector<gyre::future<bool>> waiters;
  for (auto& loop : loops) {
    waiters.push_back(loop.spawn([&]() -> gyre::task<bool> {
      co_await ready->wait();
      co_return loop.in_event_loop();
    }));
    settle(loop);
  }
  CHECK_FALSE(ready->is_set());
  ready->set();
  ready.reset();
  for (auto& each : waiters) {
    each.cancel();
    CHECK(each.get());
  }
}
