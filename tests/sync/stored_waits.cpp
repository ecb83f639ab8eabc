// A wait on a channel or an event that outlives the expression that made it.

#include "support/support.hpp"

namespace {

using gyre::task;
using texts = gyre::channel<std::string>;

std::string long_text(char letter) { return std::string(100, letter); }  // NOLINT(modernize-return-braced-init-list)

}  // namespace

TEST_CASE("a send that is stored, or spawned inside another wait, takes its temporary over") {
  testing::in_task([]() -> task<> {
    const texts items(0);
    auto spawned = gyre::spawn(gyre::with_timeout(1h, items.send(long_text('a'))));
    auto stored = items.send(long_text('b'));
    const std::vector<std::string> others(8, long_text('!'));
    CHECK_EQ(co_await items.receive(), long_text('a'));
    const auto both = co_await gyre::when_all(std::move(stored), items.receive());
    CHECK(std::get<1>(both) == long_text('b'));
    co_await spawned;
  });
}

TEST_CASE("a send that is awaited in place leaves a named value alone unless it succeeds") {
  testing::in_task(
      []() -> task<> {
        const texts items(0);
        std::string text = long_text('a');
        const auto sent = co_await gyre::as_result(gyre::with_timeout(1s, items.send(std::move(text))));
        CHECK(sent.error() == std::errc::timed_out);
        CHECK(text == long_text('a'));  // NOLINT(bugprone-use-after-move)

        struct derived_text : std::string {
          using std::string::string;
        };
        derived_text derived(100, 'a');  // NOLINT(misc-const-correctness): it has to be movable
        const auto second = co_await gyre::as_result(gyre::with_timeout(1s, items.send(std::move(derived))));
        CHECK((!second && derived.size() == 100));  // NOLINT(bugprone-use-after-move)
      },
      testing::virtual_time());
}

TEST_CASE("a send that is spawned on another loop races with the end of its temporary, and is whole") {
  const int count = testing::rounds_for_machine(20'000);
  const texts items(4);
  gyre::event_loop loop;
  for (int round = 0; round < count; ++round) {
    const auto letter = static_cast<char>('a' + round % 26);
    auto sending = loop.spawn(gyre::with_timeout(1h, items.send(long_text(letter))));
    sending.get();
    REQUIRE(items.try_receive().value() == long_text(letter));
  }
}

TEST_CASE("a wait that is spawned outlives the last handle of its channel or event") {
  testing::in_task(
      []() -> task<> {
        auto sending = gyre::spawn(texts(1).emplace(100, 'a'));
        auto receiving = gyre::spawn(gyre::as_result(gyre::with_timeout(1s, texts(1).receive())));
        auto waiting = gyre::spawn(gyre::as_result(gyre::with_timeout(1s, gyre::event().wait())));
        const std::vector<texts> others{texts(0), texts(0)};
        for (const texts& each : others) each.close();
        co_await sending;
        const auto received = co_await receiving;
        const auto waited = co_await waiting;
        CHECK(received.error() == std::errc::timed_out);
        CHECK(waited.error() == std::errc::timed_out);
      },
      testing::virtual_time());
}
