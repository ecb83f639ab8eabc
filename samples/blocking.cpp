// gyre-blocking: the classic mistake. A handler blocks its loop, and every other connection on that loop waits.
// Then the same with `offload`, which moves the blocking call to another thread.

#include <gyre/gyre.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <thread>
#include <vector>

namespace {

using namespace std::chrono_literals;
using milliseconds = std::chrono::duration<double, std::milli>;

constexpr std::string_view ping = "p";
constexpr std::string_view query_in_place = "b";
constexpr std::string_view query_offloaded = "o";

/// Stands for any call that blocks, such as a query through a synchronous database client.
void slow_query() { std::this_thread::sleep_for(800ms); }

gyre::task<> handle(gyre::tcp_stream peer) {
  std::array<char, 1> request{};
  while (const auto size = co_await peer.read_some(request)) {
    if (gyre::as_text(request) == query_in_place) slow_query();                         // Wrong.
    if (gyre::as_text(request) == query_offloaded) co_await gyre::offload(slow_query);  // Right.
    co_await peer.write_all(std::span(request).first(size));
  }
}

gyre::task<> ask(gyre::tcp_stream& server, std::string_view request) {
  std::array<char, 1> reply{};
  co_await server.write_all(request);
  co_await server.read_some(reply);
}

/// Pings on one connection for as long as the query on another takes.
gyre::task<> measure(gyre::endpoint address, std::string_view query, std::string_view title) {
  auto querying = co_await gyre::tcp_stream::connect(address);
  auto pinging = co_await gyre::tcp_stream::connect(address);
  auto answered = gyre::spawn(ask(querying, query));
  std::vector<milliseconds> latencies;
  while (!answered.done()) {
    co_await gyre::sleep_for(5ms);
    const auto sent = gyre::loop_clock::now();
    co_await ask(pinging, ping);
    latencies.emplace_back(gyre::loop_clock::now() - sent);
  }
  co_await answered;
  fmt::print("{}: the other connection had {} pings answered, the slowest in {:.2f} ms\n", title, latencies.size(),
             std::ranges::max(latencies).count());
}

}  // namespace

int main() try {
  gyre::event_loop server({.name = "server"});
  auto listener = gyre::tcp_listener::bind("127.0.0.1:0");
  const gyre::endpoint address = listener.local_endpoint();
  server.spawn(gyre::serve(std::move(listener), handle));

  gyre::run(measure(address, query_in_place, "blocking the loop"));
  gyre::run(measure(address, query_offloaded, "with offload"));
} catch (const std::exception& error) {
  fmt::print(stderr, "gyre-blocking: {}\n", error.what());
  return 1;
}
