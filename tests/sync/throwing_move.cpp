// A value that has been accepted is not lost when moving it throws.

#include "support/support.hpp"

#include <numeric>

namespace {

using gyre::task;

struct move_failure : std::exception {};

bool moves_may_throw = true;

/// Can only be moved. Each move may throw, and one that does not leaves -1 behind.
struct brittle {
  brittle(int given, testing::dice& odds) : number(given), fate(&odds) {}
  // NOLINTNEXTLINE(performance-noexcept-move-constructor,bugprone-exception-escape)
  brittle(brittle&& other) : number(other.number), fate(other.fate) {
    if (moves_may_throw && fate->one_in(4)) throw move_failure();
    other.number = -1;
  }
  ~brittle() = default;

  int number;
  testing::dice* fate;
};

using channel = gyre::channel<brittle>;

template <class Attempt>
task<int> until_it_works(Attempt attempt) {
  for (;;) {
    try {
      co_return co_await attempt();
    } catch (const move_failure&) {  // NOLINT(bugprone-empty-catch): it is tried again
    }
  }
}

task<int> send_in_some_way(const channel& items, int number, testing::dice& odds) {
  brittle item(number, odds);
  if (odds.one_in(2) && items.try_send(std::move(item))) co_return 0;
  co_await items.send(std::move(item));  // NOLINT(bugprone-use-after-move): a failure leaves it
  co_return 0;
}

task<int> receive_in_some_way(const channel& items, testing::dice& odds) {
  const std::uint64_t way = odds.below(5);
  if (way == 0) {
    if (const auto item = items.try_receive()) co_return item->number;
  } else if (way == 1) {
    const auto item = co_await gyre::as_result(gyre::with_timeout(1h, items.receive()));
    co_return (*item)->number;
  } else if (way == 2) {
    const auto first = co_await gyre::when_any(items.receive(), testing::forever());
    co_return (*std::get<0>(first))->number;
  } else if (way == 3) {
    co_await gyre::yield();
  }
  const auto item = co_await items.receive();
  co_return item->number;
}

}  // namespace

TEST_CASE("every value that a channel has accepted is received once and in order, though moves throw") {
  constexpr int count = 2000;
  for (const std::size_t capacity : {0U, 1U, 3U, 500U}) {
    testing::dice odds(capacity);
    const channel items(capacity);
    std::vector<int> received;
    const auto produce = [&]() -> task<> {
      for (int number = 0; number < count; ++number) {
        co_await until_it_works([&] { return send_in_some_way(items, number, odds); });
      }
    };
    const auto consume = [&]() -> task<> {
      while (received.size() < count) {
        const int number = co_await until_it_works([&] { return receive_in_some_way(items, odds); });
        received.push_back(number);
      }
    };
    gyre::run(gyre::with_timeout(1min, gyre::when_all(produce(), consume())), testing::virtual_time());
    std::vector<int> expected(count);
    std::iota(expected.begin(), expected.end(), 0);
    CHECK_MESSAGE((received == expected), "capacity ", capacity);
  }
}

TEST_CASE("a future and a generator keep a value whose move has thrown") {
  testing::dice odds(1);
  testing::in_task([&]() -> task<> {
    for (int number = 0; number < 100; ++number) {
      const gyre::promise<brittle> giver;
      gyre::future<brittle> given = giver.get_future();
      moves_may_throw = false;
      giver.set_value(brittle(number, odds));
      moves_may_throw = true;
      const auto take = [&]() -> task<int> {
        const brittle& taken = co_await given;
        co_return taken.number;
      };
      CHECK_EQ(co_await until_it_works(take), number);
    }

    int accepted = 0;
    const auto count_up = [&]() -> gyre::async_generator<brittle> {
      while (true) {
        try {
          co_yield brittle(accepted, odds);
          ++accepted;
        } catch (const move_failure&) {  // NOLINT(bugprone-empty-catch): it was not accepted
        }
      }
    };
    gyre::async_generator<brittle> numbers = count_up();
    const auto next = [&]() -> task<int> {
      const auto taken = co_await numbers.next();
      co_return taken->number;
    };
    for (int number = 0; number < 100; ++number) CHECK_EQ(co_await until_it_works(next), number);
  });
}
