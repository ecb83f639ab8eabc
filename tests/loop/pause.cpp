// After a pause, what had arrived is delivered before any timeout is judged.

#include "io/io_support.hpp"
#include "support/echo.hpp"
#include "support/own_process.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

namespace {

using gyre::task;
using gyre::tcp_stream;
using links = std::vector<std::pair<tcp_stream, tcp_stream>>;
using reader = task<> (*)(tcp_stream&, std::chrono::nanoseconds);

constexpr std::string_view reply = "three\nshort\nlines\n";
constexpr std::size_t connections = 100;

task<> read_once(tcp_stream& peer, std::chrono::nanoseconds limit) {
  std::array<char, 64> buffer{};
  co_await gyre::with_timeout(limit, peer.read_some(buffer));
}

task<> read_in_steps(tcp_stream& peer, gyre::idle_deadline* idle) {
  std::array<char, 6> buffer{};
  for (std::size_t total = 0; total < reply.size();) {
    total += co_await peer.read_some(buffer);
    if (idle != nullptr) idle->touch();
  }
}

task<> read_under_one_timeout(tcp_stream& peer, std::chrono::nanoseconds limit) {
  co_await gyre::with_timeout(limit, read_in_steps(peer, nullptr));
}

task<> read_under_idle_deadline(tcp_stream& peer, std::chrono::nanoseconds limit) {
  gyre::idle_deadline idle(limit);
  co_await gyre::with_deadline(idle, read_in_steps(peer, &idle));
}

reader each_reader() {
  reader chosen = nullptr;
  SUBCASE("one read") { chosen = read_once; }
  SUBCASE("several reads under one timeout") { chosen = read_under_one_timeout; }
  SUBCASE("an idle_deadline") { chosen = read_under_idle_deadline; }
  return chosen;
}

/// Half of the peers answer in time, and then the loop stalls until every deadline has passed.
task<> check_stall(reader read) {
  const std::chrono::nanoseconds limit = testing::rounds_for_machine(1) == 1 ? 500ms : 3000ms;
  links all;
  while (all.size() < connections) all.push_back(co_await testing::tcp_pair());
  std::vector<gyre::future<std::error_code>> waiting;
  for (auto& link : all) waiting.push_back(gyre::spawn(testing::failure_of(read(link.first, limit))));
  co_await gyre::sleep_for(1ms);

  for (std::size_t index = 0; index < connections; index += 2) {
    send(all[index].second.native_handle(), reply.data(), reply.size(), 0);
  }
  std::this_thread::sleep_for(limit + 50ms);
  const std::vector<std::error_code> failures = co_await gyre::when_all(waiting);
  std::array<std::size_t, 2> timeouts{};
  for (std::size_t index = 0; index < connections; ++index) {
    if (failures[index] == std::errc::timed_out) ++timeouts[index % 2];
  }
  CHECK(timeouts[0] == 0);
  CHECK(timeouts[1] == connections / 2);
}

}  // namespace

TEST_CASE("after a stall, only the peers that were silent time out") { gyre::run(check_stall(each_reader())); }

TEST_CASE("after a stall on a hosted loop, only the peers that were silent time out") {
  gyre::hosted_loop hosted;
  auto checking = hosted.loop().spawn(check_stall(each_reader()));
  while (!checking.done()) {
    pollfd watched{.fd = hosted.native_handle(), .events = POLLIN, .revents = 0};
    poll(&watched, 1, hosted.timeout_ms());
    hosted.poll();
  }
  checking.get();
}

TEST_CASE("a host that comes back just after the deadline does not time out a peer that answered long before") {
  gyre::hosted_loop hosted;
  auto link = gyre::run(testing::tcp_pair());
  auto reading = hosted.loop().spawn(read_under_idle_deadline(link.first, 200ms));
  while (!hosted.next_deadline()) hosted.poll();
  for (int polls = 0; polls < 10; ++polls) hosted.poll();
  gyre::run(link.second.write_all(reply));
  std::this_thread::sleep_until(std::chrono::steady_clock::time_point(hosted.next_deadline()->time_since_epoch()) +
                                1ms);
  while (!reading.done()) hosted.poll();
  CHECK_NOTHROW(reading.get());
}

TEST_CASE("a hosted loop that stalls again and again gives its host the thread back") {
  gyre::hosted_loop hosted;
  int stalls = 0;
  hosted.loop().spawn([&stalls]() -> task<> {
    for (; stalls < 60; ++stalls) {
      std::this_thread::sleep_for(12ms);
      co_await gyre::yield();
    }
  });
  for (int job = 0; job < 30; ++job) hosted.loop().schedule_at_fixed_rate(job * 1ms, 5ms, [] {});
  int most_in_one_poll = 0;
  while (stalls < 60) {
    const int before = stalls;
    hosted.poll();
    most_in_one_poll = std::max(most_in_one_poll, stalls - before);
  }
  CHECK(most_in_one_poll < 20);
}

TEST_CASE("a loop that stalls again and again, and is never idle, still fires its timers") {
  testing::in_task([]() -> task<> {
    const auto stall_forever = []() -> task<> {
      while (true) {
        std::this_thread::sleep_for(12ms);
        co_await gyre::yield();
      }
    };
    const auto first = co_await gyre::when_any(gyre::sleep_for(30ms), stall_forever());
    CHECK(std::get<0>(first).has_value());
  });
}
