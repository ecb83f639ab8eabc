// Cancellation against completion, many times over. Each test also checks that both sides won often.

#include "support/echo.hpp"
#include "support/support.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>

using namespace testing;

namespace {

constexpr int rounds = 100'000;
constexpr int often = rounds / 20;

/// Sets a timeout against an event that a rival on another loop brings about once in each round.
class race {
 public:
  gyre::event_loop rival;

  /// Awaits `wait` under a tight timeout. The rival calls `act` meanwhile, and has by the time this ends.
  template <class Wait, class Act>
  auto run_round(Wait wait, Act act) -> gyre::task<gyre::result<gyre::detail::awaited<Wait>>> {
    const auto pause_and_act = [act, pause = random_.up_to(1us)] {
      busy_wait(pause);
      act();
    };
    // A rival that shares this thread's CPU takes it over at once, and beats any timeout, unless it is asked later.
    gyre::future<> acted;
    if (patience_ > least_patience) acted = rival.submit(pause_and_act);
    auto outcome = co_await gyre::as_result(gyre::with_timeout(random_.up_to(2 * patience_), std::move(wait)));
    if (!acted.valid()) acted = rival.submit(pause_and_act);
    co_await acted;
    // The patience follows the rival's speed, which keeps the race close on any machine.
    patience_ = std::min<std::chrono::nanoseconds>(patience_ + (outcome ? -patience_ : patience_) / 16, 1ms);
    ++(outcome ? completions_ : timeouts_);
    co_return outcome;
  }

  void check_both_won() const {
    CHECK(completions_ > often);
    CHECK(timeouts_ > often);
  }

 private:
  static constexpr std::chrono::nanoseconds least_patience = 64ns;

  dice random_{42};
  std::chrono::nanoseconds patience_ = 2us;
  int completions_ = 0;
  int timeouts_ = 0;
};

/// Connects and at once resets, so that no port is left in TIME_WAIT.
void knock(const gyre::endpoint& address) {
  const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const linger reset{.l_onoff = 1, .l_linger = 0};
  setsockopt(fd, SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
  CHECK(connect(fd, address.native(), address.native_size()) == 0);
  close(fd);
}

/// A random tree of combinators, whose nodes check that they end before their parents.
class tree {
 public:
  explicit tree(gyre::loop_group& loops) : loops_(loops) {}

  std::atomic<int> frames{0};
  std::atomic<int> visited{0};
  std::atomic<int> orphans{0};

  // NOLINTBEGIN(misc-no-recursion)
  gyre::task<int> node(std::uint64_t seed, int depth, std::atomic<int>& siblings) {
    return run_node(seed, depth, tracked(siblings), tracked(frames));
  }

 private:
  gyre::task<int> run_node(std::uint64_t seed, int depth, tracked /*in its parent*/, tracked /*in the tree*/) {
    ++visited;
    dice random(seed);
    if (random.one_in(3)) co_await gyre::switch_to(loops_[random.below(loops_.size())]);
    const gyre::event_loop& here = gyre::this_loop();
    std::atomic<int> children{0};
    std::exception_ptr failure;
    try {
      if (depth == 0) {
        co_await leaf(random);
      } else {
        co_await branch(random, depth - 1, children);
      }
    } catch (...) {
      failure = std::current_exception();
    }
    if (children != 0 || !here.in_event_loop()) ++orphans;
    if (failure && !random.one_in(4)) std::rethrow_exception(failure);
    co_return depth;
  }

  static gyre::task<> leaf(dice& random) {
    const auto kind = random.below(6);
    if (kind == 0) throw std::runtime_error("leaf");
    if (kind == 1) co_await gyre::yield();
    if (kind == 2) co_await gyre::offload([] {});
    if (kind >= 4) co_await gyre::sleep_for(random.up_to(200us));
  }

  gyre::task<> branch(dice& random, int depth, std::atomic<int>& children) {
    const auto child = [&] { return node(random.next(), depth, children); };
    const auto kind = random.below(9);
    if (kind == 0) co_await gyre::when_all(child(), child(), child());
    if (kind == 1) co_await gyre::when_any(child(), child(), forever());
    if (kind == 2) co_await gyre::first_success(child(), child());
    if (kind == 3) co_await gyre::with_timeout(random.up_to(150us), child());
    if (kind == 4) co_await gyre::shield(child());
    if (kind == 5) co_await gyre::finally(child(), child());
    if (kind == 6) co_await gyre::when_any(loops_.spawn(child()), gyre::as_result(child()));
    if (kind == 7) co_await child();
    if (kind == 8) {
      co_await gyre::with_scope([&](gyre::scope& scope) {
        scope.spawn(child());
        scope.spawn_on(loops_, child());
        scope.spawn_on(loops_, child());
      });
    }
  }
  // NOLINTEND(misc-no-recursion)

  gyre::loop_group& loops_;
};

}  // namespace

TEST_CASE("a receive that races its timeout keeps its item") {
  race contest;
  const gyre::channel<int> items(1);
  in_task([&]() -> gyre::task<> {
    for (int round = 0; round < rounds; ++round) {
      const auto item = co_await contest.run_round(items.receive(), [&] { std::ignore = items.try_send(round); });
      REQUIRE((item ? **item : *items.try_receive()) == round);
      REQUIRE(items.size() == 0);
    }
  });
  contest.check_both_won();
}

TEST_CASE("a send that races its timeout either delivers its value or leaves it") {
  race contest;
  const gyre::channel<std::unique_ptr<int>> items(1);
  in_task([&]() -> gyre::task<> {
    for (int round = 0; round < rounds; ++round) {
      REQUIRE(items.try_send(nullptr));
      auto value = std::make_unique<int>(round);
      const auto sent =
          co_await contest.run_round(items.send(std::move(value)), [&] { std::ignore = items.try_receive(); });
      REQUIRE((value == nullptr) == sent.has_value());
      REQUIRE(*(sent ? *items.try_receive() : std::move(value)) == round);
      REQUIRE(items.size() == 0);
    }
  });
  contest.check_both_won();
}

TEST_CASE("a lock that races its timeout is either held or free") {
  race contest;
  gyre::mutex shared;
  in_task([&]() -> gyre::task<> {
    for (int round = 0; round < rounds; ++round) {
      auto first = shared.try_lock();
      REQUIRE(static_cast<bool>(first));
      const auto second = co_await contest.run_round(shared.lock(), [&] { first.unlock(); });
      REQUIRE(static_cast<bool>(shared.try_lock()) != second.has_value());
    }
  });
  contest.check_both_won();
}

TEST_CASE("a read that races its timeout keeps its bytes") {
  race contest;
  in_task([&]() -> gyre::task<> {
    auto ends = co_await tcp_pair();
    const int writer = ends.first.native_handle();
    std::array<int, 1> got{};
    const auto buffer = std::as_writable_bytes(std::span(got));
    for (int round = 0; round < rounds; ++round) {
      auto size =
          co_await contest.run_round(ends.second.read_some(buffer), [&] { send(writer, &round, sizeof round, 0); });
      if (!size) size = co_await gyre::as_result(gyre::with_timeout(20s, ends.second.read_some(buffer)));
      REQUIRE(*size == sizeof round);
      REQUIRE(got[0] == round);
    }
  });
  contest.check_both_won();
}

TEST_CASE("an accept that races its timeout loses no connection and no descriptor") {
  race contest;
  in_task([&]() -> gyre::task<> {
    auto listener = gyre::tcp_listener::bind("127.0.0.1:0");
    const gyre::endpoint address = listener.local_endpoint();
    co_await contest.rival.submit([] {});
    const std::size_t descriptors = open_descriptors();
    for (int round = 0; round < rounds; ++round) {
      auto peer = co_await contest.run_round(listener.accept(), [&] { knock(address); });
      if (!peer) peer = co_await gyre::as_result(gyre::with_timeout(20s, listener.accept()));
      REQUIRE(peer->is_open());
    }
    const auto extra = co_await gyre::as_result(gyre::with_timeout(1ms, listener.accept()));
    CHECK_FALSE(extra);
    CHECK(open_descriptors() == descriptors);
  });
  contest.check_both_won();
}

TEST_CASE("when_any over three channels gives every item once, in each channel's order") {
  const std::array channels{gyre::channel<int>(0), gyre::channel<int>(1), gyre::channel<int>(2)};
  gyre::loop_group senders(2);
  for (const auto& each : channels) {
    senders.spawn([&each]() -> gyre::task<> {
      for (int number = 0;; ++number) co_await each.send(number);
    });
  }
  in_task([&]() -> gyre::task<> {
    std::array<int, 3> next{};
    const auto count = [&](std::size_t index, const std::optional<std::optional<int>>& item) {
      if (item) REQUIRE(**item == next[index]++);
    };
    // The first child that is ready wins, so each takes a turn at being first.
    // A sender without a CPU wins nothing meanwhile, which takes further rounds to make up.
    for (std::size_t round = 0; round < rounds || (std::ranges::min(next) <= often && round < 50UL * rounds); ++round) {
      const auto items = co_await gyre::when_any(channels[round % 3].receive(), channels[(round + 1) % 3].receive(),
                                                 channels[(round + 2) % 3].receive());
      count(round % 3, std::get<0>(items));
      count((round + 1) % 3, std::get<1>(items));
      count((round + 2) % 3, std::get<2>(items));
    }
    CHECK(std::ranges::min(next) > often);
  });
}

TEST_CASE("cancellation catches a task that keeps switching loops, wherever it stops to wait") {
  gyre::event_loop other;
  in_task([&]() -> gyre::task<> {
    gyre::event_loop& home = gyre::this_loop();
    dice random(3);
    std::array<int, 2> caught{};  // On the move, and while waiting.
    for (int round = 0; round < rounds; ++round) {
      bool waiting = false;
      auto traveller = gyre::spawn([&, hops = random.below(4)]() -> gyre::task<> {
        for (std::uint64_t hop = 0; hop < hops; ++hop) co_await gyre::switch_to(hop % 2 == 0 ? other : home);
        waiting = true;
        co_await forever();
      });
      for (auto turns = 1 + random.below(3); turns > 0; --turns) co_await gyre::yield();
      busy_wait(random.up_to(1us));
      traveller.cancel();
      co_await gyre::with_timeout(20s, gyre::when_any(throws<gyre::future_cancelled>(std::move(traveller))));
      ++caught[waiting ? 1 : 0];
    }
    CHECK(std::ranges::min(caught) > often);
  });
}

TEST_CASE("in random trees of combinators every frame is destroyed once, and no child outlives its parent") {
  const captured_log ignored;
  gyre::loop_group loops(3);
  tree random_tree(loops);
  for (std::uint64_t seed = 0; seed < 3000; ++seed) {
    INFO("seed ", seed);
    dice random(seed);
    std::atomic<int> roots{0};
    auto root = loops.spawn(random_tree.node(random.next(), 5, roots));
    if (random.one_in(2) && !root.wait_for(random.up_to(300us))) root.cancel();
    REQUIRE(root.wait_for(30s));
    REQUIRE(random_tree.frames == 0);
    REQUIRE(random_tree.orphans == 0);
  }
  CHECK(random_tree.visited > 20'000);
  CHECK(loops.stats().timers == 0);
}
