#include <gyre/sync/channel.hpp>

#include "support/support.hpp"

#include <algorithm>
#include <numeric>

using namespace testing;

namespace {

using gyre::channel_errc;

struct labelled {
  std::string text;
  int number;
};

gyre::task<> send_range(gyre::channel<int> out, int first, int count) {
  for (int number = first; number < first + count; ++number) co_await out.send(number);
}

gyre::task<std::vector<int>> receive_all(gyre::channel<int> in) {
  const gyre::event_loop& home = gyre::this_loop();
  std::vector<int> received;
  while (const auto number = co_await in.receive()) received.push_back(home.in_event_loop() ? *number : -1);
  co_return received;
}

}  // namespace

TEST_CASE("try_send and try_receive tell closed from full and empty, and a failure leaves the value") {
  const gyre::channel<std::unique_ptr<int>> values(1);
  CHECK(values.try_receive().error() == channel_errc::empty);
  CHECK(values.try_send(std::make_unique<int>(1)));

  auto second = std::make_unique<int>(2);
  CHECK(values.try_send(std::move(second)).error() == channel_errc::full);
  values.close();
  // NOLINTBEGIN(bugprone-use-after-move): that nothing was moved is what is tested
  CHECK(values.try_send(std::move(second)).error() == channel_errc::closed);
  CHECK_THROWS_AS(gyre::run(values.send(std::move(second))), gyre::channel_closed);
  CHECK(gyre::run(gyre::as_result(values.send(std::move(second)))).error() == channel_errc::closed);
  CHECK(second.get() != nullptr);
  // NOLINTEND(bugprone-use-after-move)

  CHECK(**values.try_receive() == 1);
  CHECK(values.try_receive().error() == channel_errc::closed);
  CHECK_FALSE(values.blocking_receive());
}

TEST_CASE("closing fails the senders that wait, and leaves them their values") {
  in_task([]() -> gyre::task<> {
    const gyre::channel<std::string> values(0);
    std::string kept(100, 'k');
    auto sending = gyre::spawn([&]() -> gyre::task<> { co_await values.send(std::move(kept)); });
    co_await gyre::yield();
    values.close();
    const bool refused = co_await throws<gyre::channel_closed>(std::move(sending));
    CHECK(refused);
    CHECK(kept.size() == 100);
  });
}

TEST_CASE("waiting senders and receivers are served in the order they came") {
  in_task([]() -> gyre::task<> {
    const gyre::channel<labelled> values(1);
    for (int number = 0; number < 4; ++number) gyre::spawn(values.emplace("text", number));
    co_await gyre::yield();
    for (int number = 0; number < 4; ++number) CHECK(values.try_receive()->number == number);

    std::vector<gyre::future<std::optional<labelled>>> receivers;
    while (receivers.size() < 4) receivers.push_back(gyre::spawn(values.receive()));
    co_await gyre::yield();
    for (int number = 0; number < 4; ++number) CHECK(values.try_send({"text", number}));
    const auto received = co_await gyre::when_all(receivers);
    for (std::size_t index = 0; index < 4; ++index) CHECK(received[index]->number == index);
  });
}

TEST_CASE("a huge capacity takes no memory up front") {
  const gyre::channel<int> values(std::numeric_limits<std::size_t>::max());
  for (int number = 0; number < 1000; ++number) values.blocking_send(number);
  for (int number = 0; number < 1000; ++number) REQUIRE(values.blocking_receive() == number);
}

TEST_CASE("many senders and receivers, on loops and plain threads, pass each value once") {
  constexpr int each = 20'000;
  for (const std::size_t capacity : {0UL, 1UL, 64UL}) {
    const gyre::channel<int> values(capacity);
    gyre::loop_group loops(2);
    auto first = loops.spawn(receive_all(values));
    auto second = loops.spawn(receive_all(values));
    std::vector<int> all;
    std::thread plain_receiver([&] {
      while (const auto number = values.blocking_receive()) all.push_back(*number);
    });
    auto senders =
        gyre::when_all(loops.spawn(send_range(values, 0, each)), loops.spawn(send_range(values, each, each)));
    for (int number = 2 * each; number < 3 * each; ++number) values.blocking_send(number);
    gyre::run(std::move(senders));
    values.close();
    plain_receiver.join();

    for (auto* receiver : {&first, &second}) std::ranges::copy(receiver->get(), std::back_inserter(all));
    std::ranges::sort(all);
    std::vector<int> expected(std::size_t{3} * each);
    std::iota(expected.begin(), expected.end(), 0);
    CHECK((all == expected));
  }
}

TEST_CASE("a channel that one loop has had to itself is safe when another thread joins in") {
  gyre::event_loop loop;
  for (int round = 0; round < 200; ++round) {
    const gyre::channel<int> values(16);
    auto received = loop.spawn(receive_all(values));
    auto sent = loop.spawn(send_range(values, 0, 10'000));
    int intruded = 0;
    while (!sent.done()) {
      std::this_thread::sleep_for(20us);
      intruded += values.try_send(-2).has_value() ? 1 : 0;
    }
    values.close();
    std::vector<int> all = received.get();
    REQUIRE(std::erase(all, -2) == intruded);
    REQUIRE(all.size() == 10'000);
    REQUIRE(std::ranges::is_sorted(all));
  }
}

TEST_CASE("a send that is spawned owns its value, and a receive can be awaited again") {
  const gyre::channel<std::string> values(0);
  gyre::event_loop loop;
  loop.spawn(gyre::finally(values.emplace("first"), [&] { loop.spawn(values.send(std::string(40, 'x'))); }));
  in_task([&]() -> gyre::task<> {
    auto next = values.receive();
    co_await next;
    const auto second = co_await next;
    CHECK(second == std::string(40, 'x'));
    values.close();
    const auto end = co_await next;
    CHECK_FALSE(end);
  });
}
