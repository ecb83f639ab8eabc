// `serve`, and the signals that stop servers.

#include <gyre/net/serve.hpp>

#include "support/echo.hpp"
#include "support/support.hpp"

#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>

using namespace testing;

namespace {

/// A server whose handler echoes, unless the first byte is `!`, which makes it throw.
struct test_server {
  explicit test_server(std::size_t max_connections = 100) {
    auto listener = gyre::tcp_listener::bind("127.0.0.1:0");
    address = listener.local_endpoint();
    serving = acceptor.spawn(
        gyre::serve(std::move(listener), workers, handle, {.max_connections = max_connections, .stats = &stats}));
  }

  static gyre::task<> handle(gyre::tcp_stream peer) {
    const std::string first = co_await read_up_to(peer, 1);
    if (first == "!") throw std::runtime_error("bad request");
    co_await peer.write_all(first);
    co_await echo(std::move(peer));
  }

  [[nodiscard]] gyre::tcp_stream connect() const { return gyre::run(gyre::tcp_stream::connect(address)); }

  [[nodiscard]] gyre::tcp_stream connect_and_greet() const {
    auto peer = connect();
    gyre::run(round_trip(peer, "hello"));
    return peer;
  }

  [[nodiscard]] bool refuses() const {
    return gyre::run(gyre::as_result(gyre::tcp_stream::connect(address))).error() == std::errc::connection_refused;
  }

  mutable gyre::serve_stats stats;
  mutable gyre::loop_group workers{2};
  mutable gyre::event_loop acceptor;
  gyre::endpoint address;
  gyre::future<> serving;
};

}  // namespace

TEST_CASE("serve logs a handler's failure, only counts a peer's reset, and goes on") {
  const captured_log log;
  const test_server server;
  auto failing = server.connect();
  gyre::run(failing.write_all("!"));
  auto resetting = server.connect_and_greet();
  const linger reset{.l_onoff = 1, .l_linger = 0};
  setsockopt(resetting.native_handle(), SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
  resetting.close();

  CHECK(eventually([&] { return server.stats.failures == 1 && server.stats.peer_errors == 1; }));
  CHECK(eventually([&] { return server.stats.active == 0; }));
  CHECK(log.count("handler of serve") == 1);
  CHECK(log.has("bad request"));
  CHECK(server.connect_and_greet().is_open());
}

TEST_CASE("beyond max_connections, clients wait in the backlog") {
  const test_server server(1);
  auto first = server.connect_and_greet();
  auto second = server.connect();
  gyre::run(second.write_all("x"));
  CHECK_THROWS_AS(gyre::run(gyre::with_timeout(20ms, second.readable())), gyre::timed_out);
  first.close();
  CHECK(gyre::run(read_up_to(second, 1)) == "x");
}

TEST_CASE("a shutdown closes the listener and waits for the handlers") {
  test_server server;
  auto peer = server.connect_and_greet();
  SUBCASE("of the workers") { server.workers.shutdown_gracefully(0s, 1h); }
  SUBCASE("of the accepting loop") { server.acceptor.shutdown_gracefully(0s, 1h); }
  CHECK(eventually([&] { return server.refuses(); }));
  gyre::run(round_trip(peer, "still served"));
  CHECK_FALSE(server.serving.done());
  peer.close();
  server.serving.get();
}

TEST_CASE("cancelling serve cancels the handlers and waits for them") {
  test_server server;
  auto peer = server.connect_and_greet();
  server.serving.cancel();
  CHECK_THROWS_AS(server.serving.get(), gyre::future_cancelled);
  CHECK(server.stats.active == 0);
  CHECK(gyre::run(read_up_to(peer, 1)).empty());
  CHECK(server.refuses());
}

TEST_CASE("serve passes over a worker that has been shut down") {
  const test_server server;
  server.workers[0].shutdown().get();
  for (int time = 0; time < 4; ++time) CHECK(server.connect_and_greet().is_open());
}

TEST_CASE("with descriptors exhausted, serve neither spins nor stops, and recovers") {
  const captured_log log;
  test_server server;
  gyre::event_loop client;
  for (gyre::event_loop* loop : {&server.workers[0], &server.workers[1], &server.acceptor, &client}) settle(*loop);
  const std::array<int, 2> sockets{socket(AF_INET, SOCK_STREAM, 0), socket(AF_INET, SOCK_STREAM, 0)};

  // An accept that is already waiting keeps the limit that it began with, hence the second connection.
  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit none{.rlim_cur = 0, .rlim_max = usual.rlim_max};
  setrlimit(RLIMIT_NOFILE, &none);
  for (const int fd : sockets) CHECK(connect(fd, server.address.native(), server.address.native_size()) == 0);
  CHECK(eventually([&] { return log.has("ulimit -n"); }));
  const auto before = server.acceptor.stats().tasks_run;
  std::this_thread::sleep_for(200ms);
  const auto runs = server.acceptor.stats().tasks_run - before;
  setrlimit(RLIMIT_NOFILE, &usual);

  CHECK(runs < 50);
  CHECK(log.count("ulimit -n") == 1);
  CHECK(eventually([&] { return server.stats.accepted == 2; }));
  for (const int fd : sockets) close(fd);
}

TEST_CASE("wait_for_signal works whichever thread gets the signal, and restores the disposition") {
  gyre::event_loop older;
  settle(older);
  struct sigaction before{};
  sigaction(SIGTERM, nullptr, &before);
  auto waiting = gyre::wait_for_signal(SIGUSR2, SIGTERM);
  older.submit([] { raise(SIGTERM); }).get();
  CHECK(gyre::run(std::move(waiting)) == SIGTERM);
  struct sigaction now{};
  sigaction(SIGTERM, nullptr, &now);
  CHECK((now.sa_handler == before.sa_handler));
  CHECK_THROWS_AS(gyre::signal_set(SIGKILL), std::invalid_argument);
  CHECK_THROWS_AS(gyre::signal_set(0), std::invalid_argument);
}

TEST_CASE("a signal_set misses no signal between waits, and every set sees it") {
  gyre::signal_set both(SIGUSR2, SIGHUP);
  gyre::signal_set one(SIGHUP);
  CHECK_THROWS_AS(gyre::run(gyre::with_timeout(1ms, both.wait())), gyre::timed_out);
  raise(SIGUSR2);
  raise(SIGHUP);
  CHECK(gyre::run(both.wait()) == SIGHUP);
  CHECK(gyre::run(both.wait()) == SIGUSR2);
  CHECK(gyre::run(one.wait()) == SIGHUP);
  CHECK_THROWS_AS(gyre::run(gyre::with_timeout(1ms, both.wait())), gyre::timed_out);
}

TEST_CASE("a signal that keeps coming does not keep another out") {
  gyre::signal_set signals(SIGHUP, SIGTERM);
  REQUIRE(raise(SIGTERM) == 0);
  std::vector<int> given;
  while (given.size() < 3) {
    REQUIRE(raise(SIGHUP) == 0);
    given.push_back(gyre::run(signals.wait()));
  }
  CHECK(given == std::vector{SIGHUP, SIGTERM, SIGHUP});
}

TEST_CASE("wait_for_signal returns a signal that it caught, even if it loses a race") {
  gyre::event ready;
  ready.set();
  auto waiting = gyre::wait_for_signal(SIGUSR2);
  raise(SIGUSR2);
  CHECK(std::get<1>(gyre::run(gyre::when_any(ready.wait(), std::move(waiting)))) == SIGUSR2);
}
