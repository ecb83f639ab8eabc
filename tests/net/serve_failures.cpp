// Which failures of its handlers `serve` logs, and how often.

#include <gyre/net/serve.hpp>

#include "support/echo.hpp"
#include "support/support.hpp"

#include <array>

using namespace testing;

namespace {

using gyre::task;
using gyre::tcp_stream;

struct outcome {
  std::uint64_t peer_errors;
  std::uint64_t failures;
  std::string log;
};

enum class client : std::uint8_t { stays_silent, resets };

/// Serves some clients that each send a byte, wait for it to come back, and then behave as told.
outcome serve_with(task<> (*after_greeting)(tcp_stream&), client behaviour, std::uint64_t clients = 1) {
  const captured_log log;
  gyre::serve_stats stats;
  const auto handler = [after_greeting](tcp_stream peer) -> task<> {
    const std::string greeting = co_await read_up_to(peer, 1);
    co_await peer.write_all(greeting);
    co_await after_greeting(peer);
  };
  auto listener = gyre::tcp_listener::bind("127.0.0.1:0");
  const gyre::endpoint address = listener.local_endpoint();
  gyre::event_loop loop;
  auto serving = loop.spawn(gyre::serve(std::move(listener), handler, {.stats = &stats}));
  std::vector<tcp_stream> peers;
  while (peers.size() < clients) {
    tcp_stream& peer = peers.emplace_back(gyre::run(tcp_stream::connect(address)));
    gyre::run(round_trip(peer, "x"));
    if (behaviour == client::resets) peer.abort();
  }
  CHECK(eventually([&] { return stats.active == 0; }));
  loop.shutdown_gracefully(0s, 30s).get();
  serving.get();
  return {stats.peer_errors, stats.failures, log.text()};
}

task<> read_forever(tcp_stream& peer) {
  std::array<char, 16> buffer{};
  while (true) co_await peer.read_some(buffer);
}

task<> write_forever(tcp_stream& peer) {
  while (true) co_await peer.write_all("news");
}

task<> use_backend_that_resets(tcp_stream& /*peer*/) {
  auto backend = co_await tcp_pair();
  backend.second.abort();
  co_await read_forever(backend.first);
}

task<> use_backend_that_hangs(tcp_stream& /*peer*/) {
  auto backend = co_await tcp_pair();
  co_await gyre::with_timeout(1ms, read_forever(backend.first));
}

task<> relay_to_backend_that_hangs(tcp_stream& peer) {
  auto backend = co_await tcp_pair();
  co_await gyre::with_timeout(1ms, gyre::copy_both_ways(peer, backend.first));
}

}  // namespace

TEST_CASE("serve logs the reset or the silence of a backend") {
  const outcome reset = serve_with(use_backend_that_resets, client::stays_silent);
  CHECK(reset.failures == 1);
  CHECK(contains(reset.log, "Connection reset"));
  const outcome silence = serve_with(use_backend_that_hangs, client::stays_silent);
  CHECK(silence.failures == 1);
  CHECK(contains(silence.log, "timed out"));
  CHECK(serve_with(relay_to_backend_that_hangs, client::stays_silent).failures == 1);
}

TEST_CASE("serve only counts the reset or the silence of a handler's own client, in any of its children") {
  const auto both_ways = [](tcp_stream& peer) -> task<> {
    co_await gyre::when_all(read_forever(peer), write_forever(peer));
  };
  const auto in_a_scope = [](tcp_stream& peer) -> task<> {
    co_await gyre::with_scope([&peer](gyre::scope& children) {
      children.spawn(read_forever(peer));
      children.spawn(write_forever(peer));
    });
  };
  const auto impatient = [](tcp_stream& peer) -> task<> { co_await gyre::with_timeout(1ms, read_forever(peer)); };
  for (const outcome& quiet : {serve_with(both_ways, client::resets, 20), serve_with(in_a_scope, client::resets, 20),
                               serve_with(impatient, client::stays_silent, 20)}) {
    CHECK(quiet.peer_errors == 20);
    CHECK(quiet.log == "");
  }
}

TEST_CASE("serve folds the repeats of a failure, and their counts add up") {
  const outcome outage = serve_with(use_backend_that_resets, client::stays_silent, 50);
  CHECK(outage.failures == 50);
  std::istringstream lines(outage.log);
  std::size_t line_count = 0;
  std::size_t reported = 0;
  for (std::string line; std::getline(lines, line); ++line_count) {
    reported += contains(line, "more times") ? std::stoul(line.substr(line.rfind('(') + 1)) : 1;
  }
  CHECK(reported == 50);
  CHECK(line_count < 10);
}

TEST_CASE("a connection that serve has accepted as its workers begin to shut down is served") {
  for (int round = 0; round < rounds_for_machine(400); ++round) {
    auto listener = gyre::tcp_listener::bind("127.0.0.1:0");
    const gyre::endpoint address = listener.local_endpoint();
    gyre::serve_stats stats;
    std::atomic<std::uint64_t> handled{0};
    const auto handler = [&](tcp_stream /*peer*/) -> task<> {
      ++handled;
      co_return;
    };
    gyre::loop_group workers(1);
    gyre::event_loop acceptor;
    auto serving = acceptor.spawn(gyre::serve(std::move(listener), workers, handler, {.stats = &stats}));
    settle(acceptor);
    loop_blocker blocked(acceptor);
    const tcp_stream peer = gyre::run(tcp_stream::connect(address));
    auto drained = workers.shutdown_gracefully(0s, 30s);
    busy_wait(round * 1us);
    blocked.release();
    serving.get();
    drained.get();
    REQUIRE(handled == stats.accepted);
  }
}
