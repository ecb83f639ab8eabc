#include <gyre/loop/event_loop.hpp>

#include "os/cpus.hpp"
#include "support/support.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

using namespace testing;
using gyre::loop_state;

namespace {

gyre::task<> append(std::vector<int>& order, int number) {
  order.push_back(number);
  co_return;
}

gyre::task<> switch_and_append(gyre::event_loop& there, std::vector<int>& order, int number) {
  co_await gyre::switch_to(there);
  order.push_back(number);
}

std::string thread_name() {
  std::array<char, 16> name{};
  pthread_getname_np(pthread_self(), name.data(), name.size());
  return name.data();
}

std::string complaint_about(const gyre::loop_options& options) {
  return message_of<std::invalid_argument>([&] { const gyre::event_loop loop(options); });
}

}  // namespace

TEST_CASE("a loop's thread starts with its first work") {
  auto options = each_driver();
  options.name = "a-rather-long-name-7";
  gyre::event_loop loop(options);
  CHECK(loop.state() == loop_state::not_started);
  CHECK_FALSE(loop.in_event_loop());
  CHECK(loop.submit([&] { return loop.in_event_loop() && &gyre::this_loop() == &loop; }).get());
  CHECK(loop.state() == loop_state::started);
  CHECK(loop.submit(thread_name).get() == "a-rather-lome-7");
  CHECK(contains(message_of<std::logic_error>([] { std::ignore = gyre::this_loop(); }), "this_loop()"));
}

TEST_CASE("a bad option names its value and its range") {
  CHECK(complaint_about({.io_ratio = 0}) == "io_ratio is 0; it must be between 1 and 100");
  CHECK(complaint_about({.io_ratio = 101}) == "io_ratio is 101; it must be between 1 and 100");
  CHECK(complaint_about({.max_pending_tasks = 0}) == "max_pending_tasks is 0; it must be 1 or more");
  CHECK(complaint_about({.spin = -1ns}) == "spin is -1 ns; it must be 0 or more");
  CHECK(complaint_about({.ring_entries = 0}) == "ring_entries is 0; it must be between 1 and 4096");
  CHECK(
      contains(message_of<std::invalid_argument>([] { const gyre::loop_group none(0); }), "is 0; it must be between"));

  gyre::event_loop loop;
  CHECK_THROWS_AS(loop.set_io_ratio(0), std::invalid_argument);
  CHECK_THROWS_AS(loop.shutdown_gracefully(-1s), std::invalid_argument);
  loop.set_io_ratio(80);
  CHECK(loop.io_ratio() == 80);
}

TEST_CASE("what one thread hands to a loop starts in that order, whichever call it used") {
  constexpr int count = 60'000;
  std::vector<int> order;
  gyre::event_loop target(each_driver());
  const auto check_order = [&] {
    settle(target);
    CHECK(order.size() == count);
    CHECK(std::ranges::is_sorted(order));
    order.clear();
  };
  const auto send = [&](int number) {
    const std::array<int, 32> large{number};
    switch (number % 5) {
      case 0: return target.execute([&order, number] { order.push_back(number); });
      case 1: return target.execute([&order, large] { order.push_back(large[0]); });
      case 2: return target.lazy_execute([&order, number] { order.push_back(number); });
      case 3: std::ignore = target.spawn(append(order, number)); return;
      default: std::ignore = target.submit([&order, number] { order.push_back(number); });
    }
  };
  // Pauses let the loop sleep, so the sender finds the gate now open and now shut.
  const auto send_all = [&] {
    for (int number = 0; number < count; ++number) {
      send(number);
      if (number % 5000 == 0) std::this_thread::sleep_for(1ms);
    }
  };

  std::thread(send_all).join();
  check_order();

  target.submit(send_all).get();
  check_order();

  gyre::run(gyre::with_scope([&](gyre::scope& senders) {
    for (int number = 0; number < count; number += 2) {
      senders.spawn(switch_and_append(target, order, number));
      senders.spawn(send, number + 1);
    }
  }));
  check_order();
}

TEST_CASE("work does not run inside the call that submits it") {
  gyre::event_loop loop(each_driver());
  std::vector<int> order;
  gyre::future<> last;
  loop.submit([&] {
        loop.execute([&] { order.push_back(2); });
        last = gyre::spawn(append(order, 3));
        order.push_back(1);
      })
      .get();
  last.get();
  CHECK(order == std::vector{1, 2, 3});
}

TEST_CASE("work for another loop does not wait for what the sender runs next") {
  gyre::loop_group loops(2, each_driver());
  for (const int count : {1, 5000}) {
    std::atomic<int> arrived{0};
    CHECK(loops[0]
              .submit([&] {
                for (int each = 0; each < count; ++each) loops[1].execute([&] { ++arrived; });
                return eventually([&] { return arrived == count; });
              })
              .get());
  }
}

TEST_CASE("a task whose waits are always ready starves neither timers nor other threads") {
  gyre::event_loop loop(each_driver());
  auto greedy = loop.spawn([]() -> gyre::task<> {
    gyre::event ready;
    ready.set();
    while (true) co_await gyre::when_all(ready.wait(), gyre::with_timeout(1h, ready.wait()));
  });
  loop.spawn(gyre::sleep_for(1ms)).get();
  greedy.cancel();
  CHECK_THROWS_AS(greedy.get(), gyre::future_cancelled);
}

TEST_CASE("calls for the end of a turn run once, after the turn's tasks") {
  gyre::event_loop loop(each_driver());
  std::vector<int> order;
  gyre::promise<> flushed;
  loop.execute([&] {
    loop.execute_at_turn_end([&] {
      order.push_back(2);
      loop.execute_at_turn_end([&] { flushed.set_value(); });
    });
    order.push_back(1);
  });
  flushed.get_future().get();
  loop.execute_at_turn_end([&] { order.push_back(3); });
  loop.shutdown().get();
  CHECK(order == std::vector{1, 2, 3});
}

TEST_CASE("max_pending_tasks is exact, and continuations are never refused") {
  auto options = each_driver();
  options.max_pending_tasks = 3;
  gyre::event ready;
  gyre::event_loop loop(options);
  auto waiting = loop.spawn(ready.wait());
  loop_blocker blocker(loop);
  loop.execute([] {});
  loop.spawn(gyre::yield());
  auto last = loop.submit([] {});
  CHECK(contains(message_of<gyre::rejected_execution>([&] { loop.execute([] {}); }), "max_pending_tasks is 3"));
  CHECK_THROWS_AS(gyre::run(gyre::switch_to(loop)), gyre::rejected_execution);
  CHECK(loop.stats().refusals == 2);
  ready.set();
  blocker.release();
  waiting.get();
  last.get();
  settle(loop);
}

TEST_CASE("with when_full::wait a plain thread waits for room, or for the shutdown") {
  auto options = each_driver();
  options.max_pending_tasks = 2;
  options.when_full = gyre::when_full::wait;
  gyre::event_loop loop(options);
  int ran = 0;
  const auto flood = [&] {
    for (int each = 0; each < 2000; ++each) loop.execute([&] { ++ran; });
  };
  std::thread second(flood);
  flood();
  second.join();
  CHECK(loop.submit([&] { return ran; }).get() == 4000);

  const loop_blocker blocker(loop);
  loop.execute([] {});
  loop.execute([] {});
  CHECK_THROWS_AS(gyre::run(gyre::switch_to(loop)), gyre::rejected_execution);
  std::thread waiter([&] { CHECK_THROWS_AS(loop.execute([] {}), gyre::rejected_execution); });
  std::this_thread::sleep_for(2ms);
  loop.shutdown();
  waiter.join();
}

TEST_CASE("a group takes turns, names its threads, and gives each loop its own value") {
  gyre::loop_group group(3, {.name = "pool"});
  const gyre::per_loop<std::vector<std::string>> names(group);
  std::vector<gyre::future<>> work;
  while (work.size() < 6) work.push_back(group.submit([&] { names.local().push_back(thread_name()); }));
  gyre::run(gyre::when_all(work));
  for (std::size_t index = 0; index < group.size(); ++index) {
    CHECK(names[index] == std::vector<std::string>(2, "pool-" + std::to_string(index)));
  }
  CHECK(&group.next() == &group[0]);
  CHECK_THROWS_AS(std::ignore = group[3], std::out_of_range);
  CHECK_THROWS_AS(std::ignore = names.local(), std::logic_error);
}

TEST_CASE("a group is sized by affinity, pins on request, and a pin is not inherited") {
  const auto cpus = allowed_cpus();
  gyre::event_loop unpinned;
  gyre::loop_group pinned(cpus.size() + 1, {.pin_to_cpu = true});
  for (std::size_t index = 0; index < pinned.size(); ++index) {
    CHECK(pinned[index].submit(allowed_cpus).get() == std::vector{cpus[index % cpus.size()]});
  }
  CHECK(pinned.submit([] { return gyre::loop_group().size(); }).get() == gyre::usable_cpus());
  CHECK(pinned.spawn([&]() -> gyre::task<std::vector<unsigned>> { co_return co_await unpinned.submit(allowed_cpus); })
            .get() == cpus);
}

TEST_CASE("the CPU quota is the least of a cgroup's and its ancestors', rounded up") {
  const auto root = std::filesystem::temp_directory_path() / ("gyre-cgroup-" + std::to_string(getpid()));
  const auto write = [&](const char* path, const char* text) {
    std::filesystem::create_directories((root / path).parent_path());
    std::ofstream(root / path) << text;
  };
  write("proc/self/cgroup", "0::/a/b\n");
  write("sys/fs/cgroup/a/b/cpu.max", "max 100000\n");
  CHECK_FALSE(gyre::detail::cgroup_cpu_quota(root));
  write("sys/fs/cgroup/a/cpu.max", "250000 100000\n");
  CHECK(gyre::detail::cgroup_cpu_quota(root) == 3);

  write("proc/self/cgroup", "3:cpuset:/x\n2:cpu,cpuacct:/hidden/from/here\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  CHECK_FALSE(gyre::detail::cgroup_cpu_quota(root));
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
  CHECK(gyre::detail::cgroup_cpu_quota(root) == 1);
  std::filesystem::remove_all(root);
}

TEST_CASE("a loop's own work and another thread's start in the order in which they were submitted") {
  gyre::event_loop loop(each_driver());
  std::vector<int> order;
  std::atomic<int> step{0};
  const auto in_turn = [&](int number) {
    REQUIRE(eventually([&] { return step == number; }));
    loop.execute([&order, number] { order.push_back(number); });
    ++step;
  };
  auto own = loop.submit([&] {
    in_turn(0);
    in_turn(2);
  });
  in_turn(1);
  own.get();
  loop.shutdown().get();
  CHECK(order == std::vector{0, 1, 2});
}

TEST_CASE("a host's work keeps its order after the host has cancelled a stream of tasks") {
  gyre::hosted_loop host;
  std::vector<gyre::future<>> sleepers;
  while (sleepers.size() < 300) sleepers.push_back(host.loop().spawn(forever()));
  while (host.loop().stats().timers != sleepers.size()) host.poll();
  for (const auto& each : sleepers) each.cancel();

  std::vector<int> order;
  for (int number = 0; number < 1000; ++number) host.loop().execute([&order, number] { order.push_back(number); });
  while (order.size() < 1000) host.poll();
  CHECK(std::ranges::is_sorted(order));
}
