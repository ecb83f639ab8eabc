// Nothing waits long for its turn. These tests run alone, and judge medians.

#include "support/echo.hpp"
#include "support/support.hpp"

#include <poll.h>

#include <algorithm>

using namespace testing;
using gyre::loop_clock;

namespace {

/// The median time that awaiting `step()` takes, in milliseconds.
template <class Step>
gyre::task<double> median_time(Step step) {
  std::vector<double> times;
  while (times.size() < 101) {
    const auto start = loop_clock::now();
    co_await step();
    times.push_back(std::chrono::duration<double, std::milli>(loop_clock::now() - start).count());
  }
  std::ranges::sort(times);
  co_return times[times.size() / 2];
}

void hog(const std::atomic<bool>& stop, std::size_t& runs) {  // NOLINT(misc-no-recursion): through the queue
  ++runs;
  if (!stop) gyre::this_loop().execute([&stop, &runs] { hog(stop, runs); });  // NOLINT(misc-no-recursion)
}

bool is_readable(int fd, int timeout_ms) {
  pollfd watched{.fd = fd, .events = POLLIN, .revents = 0};
  int ready = 0;
  while ((ready = poll(&watched, 1, timeout_ms)) < 0) {
  }
  return ready == 1;
}

/// Polls only when the handle or the deadline says so, as a host does.
template <class Future>
void host_until_done(gyre::hosted_loop& hosted, Future& awaited) {
  while (!awaited.done()) {
    const int timeout = hosted.timeout_ms();
    REQUIRE((is_readable(hosted.native_handle(), timeout < 0 ? 20'000 : timeout) || timeout >= 0));
    hosted.poll();
  }
}

void poll_until_quiet(gyre::hosted_loop& hosted) {
  while (is_readable(hosted.native_handle(), 0)) hosted.poll();
}

gyre::task<double> median_round_trip(gyre::endpoint address) {
  auto server = co_await gyre::tcp_stream::connect(address);
  co_return co_await median_time([&] { return round_trip(server, "ping"); });
}

}  // namespace

TEST_CASE("beside a task that resubmits itself for ever, a timer and an echo stay under 2 ms at any io_ratio") {
  std::atomic<bool> stop{false};
  std::size_t runs = 0;
  gyre::event_loop loop(each_io_driver());
  const gyre::endpoint address = start_echo_server(loop);
  loop.execute([&] { hog(stop, runs); });
  for (const int ratio : {1, 50, 100}) {
    INFO("io_ratio ", ratio);
    loop.set_io_ratio(ratio);
    const std::size_t before = loop.submit([&] { return runs; }).get();
    CHECK(loop.spawn(median_time([] { return gyre::sleep_for(1ms); })).get() < 2);
    CHECK(gyre::run(median_round_trip(address)) < 2);
    CHECK(loop.submit([&] { return runs; }).get() > before + 1000);
  }
  stop = true;
}

TEST_CASE("a hosted loop's handle is readable exactly when it has work, from its own thread or another") {
  gyre::hosted_loop hosted(each_io_driver());
  CHECK(hosted.loop().in_event_loop());
  CHECK_FALSE(hosted.next_deadline());
  poll_until_quiet(hosted);

  std::vector<int> order;
  for (const int number : {1, 2}) hosted.loop().execute([&order, number] { order.push_back(number); });
  CHECK(order.empty());
  CHECK(hosted.loop().stats().rings_sent == 1);
  CHECK(is_readable(hosted.native_handle(), 0));
  poll_until_quiet(hosted);

  std::thread([&] { hosted.loop().execute([&] { order.push_back(3); }); }).join();
  CHECK(is_readable(hosted.native_handle(), 20'000));
  poll_until_quiet(hosted);
  CHECK(order == std::vector{1, 2, 3});

  auto timer = hosted.loop().schedule(5ms, [] { return 4; });
  poll_until_quiet(hosted);
  CHECK((timer.done() || hosted.next_deadline()));
  host_until_done(hosted, timer);
  CHECK(timer.get() == 4);
}

TEST_CASE("a hosted loop answers other threads and sockets in under a millisecond") {
  gyre::hosted_loop hosted(each_io_driver());
  gyre::event_loop client({.spin = 0us});
  const gyre::endpoint address = start_echo_server(hosted.loop());
  auto medians = hosted.loop().spawn([&]() -> gyre::task<std::pair<double, double>> {
    co_await gyre::switch_to(client);
    const double submit = co_await median_time([&] { return hosted.loop().submit([] {}); });
    const double echo = co_await median_round_trip(address);
    co_return std::pair(submit, echo);
  });
  host_until_done(hosted, medians);
  const auto [submit, echo] = medians.get();
  CHECK(submit < 1);
  CHECK(echo < 1);
}

TEST_CASE("a hosted loop gives its host the thread back, names misuse, and unwinds its tasks when destroyed") {
  gyre::future<> endless;
  {
    gyre::hosted_loop hosted(each_io_driver());
    endless = hosted.loop().spawn([]() -> gyre::task<> {
      while (true) co_await gyre::yield();
    });
    hosted.poll();
    CHECK(is_readable(hosted.native_handle(), 0));

    CHECK_THROWS_AS(endless.get(), gyre::would_deadlock);
    std::thread([&] { CHECK_THROWS_AS(hosted.poll(), std::logic_error); }).join();
    auto nested = hosted.loop().submit([&] { hosted.poll(); });
    host_until_done(hosted, nested);
    CHECK_THROWS_AS(nested.get(), std::logic_error);
  }
  CHECK_THROWS_AS(endless.get(), gyre::future_cancelled);
  CHECK_THROWS_AS(gyre::hosted_loop({.driver = gyre::driver::blocking_queue}), std::invalid_argument);
}
