#include "support/support.hpp"

#include <stdexcept>

using namespace testing;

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
