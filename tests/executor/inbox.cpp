// The inbox's queue, driven directly, and the order of work across threads.

#include "executor/inbox.hpp"

#include "support/support.hpp"

#include <semaphore>

namespace {

using gyre::task;
using gyre::detail::inbox;
using gyre::detail::message;

/// Reads an inbox as a loop does, and sleeps whenever it is empty.
class reader final : public gyre::detail::executor_host {
 public:
  reader() {
    box.reset(*this);
    box.advance(gyre::loop_state::started);
  }

  /// Gives the first word of each message to `take`, until the inbox has been shut down and is empty.
  template <class Take>
  void read_all(Take take) {
    while (true) {
      for (; box.has_messages(); box.queue().pop()) take(box.queue().front()->bytes);
      if (box.state() == gyre::loop_state::shutdown) {
        if (box.try_close()) return;
      } else if (box.try_sleep(gyre::detail::never)) {
        REQUIRE(bell_.try_acquire_for(60s));
        box.wake_up();
      }
    }
  }

  bool send(std::uintptr_t first, std::uintptr_t second = 0, gyre::loop_state limit = gyre::loop_state::shutdown) {
    const message sent{[](void* /*bytes*/) {}, {}, {first, second, 0}};
    return box.send(sent, limit, gyre::detail::instant::min()) == inbox::outcome::queued;
  }

  void shut_down() {
    box.advance(gyre::loop_state::shutdown);
    send(0, 0, gyre::loop_state::terminated);
  }

  inbox box;

 private:
  void start() override {}
  void ring() noexcept override { bell_.release(); }
  [[nodiscard]] gyre::detail::executor& tasks() const noexcept override { std::abort(); }

  std::counting_semaphore<> bell_{0};
};

}  // namespace

TEST_CASE("whatever four senders get into an inbox that sleeps and shuts down is read once, in each sender's order") {
  for (int round = 0; round < testing::rounds_for_machine(200); ++round) {
    reader loop;
    std::array<std::uintptr_t, 5> accepted{};
    std::array<std::uintptr_t, 5> read{};
    {
      std::vector<std::jthread> senders;
      for (std::uintptr_t name = 1; name <= 4; ++name) {
        senders.emplace_back([&, name] {
          while (accepted.at(name) < 2000 && loop.send(name, accepted.at(name))) ++accepted.at(name);
          if (name == 1) loop.shut_down();
        });
      }
      loop.read_all([&](const auto& words) {
        if (words[0] != 0) REQUIRE(words[1] == read.at(words[0])++);
      });
    }
    REQUIRE(read == accepted);
    CHECK_FALSE(loop.send(1, 0, gyre::loop_state::terminated));
  }
}

TEST_CASE("messages that threads send in turn are read in that order") {
  const auto count = static_cast<std::uintptr_t>(testing::rounds_for_machine(100'000));
  reader loop;
  std::atomic<std::uintptr_t> turn{0};
  const auto send_in_turn = [&](std::uintptr_t number) {
    for (; number < count; number += 2) {
      while (turn != number) std::this_thread::yield();
      loop.send(1, number);
      if (++turn == count) loop.shut_down();
    }
  };
  const std::jthread even(send_in_turn, 0U);
  const std::jthread odd(send_in_turn, 1U);
  std::uintptr_t next = 0;
  loop.read_all([&](const auto& words) {
    if (words[0] != 0) REQUIRE(words[1] == next++);
  });
  CHECK(next == count);
}

TEST_CASE("a task's submissions start in order although it changes loop between them, the receiver included") {
  const int count = testing::rounds_for_machine(600'000);
  gyre::loop_group loops(3);
  int next = 0;
  int out_of_order = 0;
  const auto count_up = [&]() -> task<> {
    for (int number = 0; number < count; ++number) {
      if (number % 500 == 0) co_await gyre::switch_to(loops[static_cast<std::size_t>(number / 500 % 3)]);
      loops[2].execute([&, number] { out_of_order += std::exchange(next, number + 1) != number ? 1 : 0; });
    }
  };
  loops[0].spawn(count_up).get();
  testing::settle(loops[2]);
  CHECK(next == count);
  CHECK(out_of_order == 0);
}

TEST_CASE("a loop's own submissions and another thread's, made in turn while it is busy, start in that order") {
  gyre::event_loop loop;
  std::vector<int> order;
  const auto submit = [&](int number) { loop.execute([&order, number] { order.push_back(number); }); };
  const auto alternate = [&] {
    for (int number = 0; number < 8; number += 2) {
      submit(number);
      std::thread(submit, number + 1).join();
    }
  };
  loop.submit(alternate).get();
  testing::settle(loop);
  CHECK(order == std::vector{0, 1, 2, 3, 4, 5, 6, 7});
}

TEST_CASE("the memory of loops that all send to each other grows with their number, not with its square") {
  if (testing::sanitized || testing::rounds_for_machine(1) == 0) return;
  const gyre::loop_group loops(128);
  for (gyre::event_loop& each : loops) testing::settle(each);
  const std::size_t before = testing::resident_bytes();
  const auto greet_all = [&] {
    for (gyre::event_loop& receiver : loops) {
      for (int count = 0; count < 40; ++count) receiver.execute([] {});
    }
  };
  for (gyre::event_loop& sender : loops) sender.submit(greet_all).get();
  CHECK(testing::resident_bytes() < before + loops.size() * 128 * 1024);
}
