// gyre-proxy: joins each client to a connection of its own to another server.
//
// The tasks of one client form a tree, and a parent ends only after its children. So they all borrow the two sockets
// from its frame, and a failure, the deadline or a shutdown stops every one of them before the sockets close.

#include "server_main.hpp"

#include <gyre/gyre.hpp>

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <chrono>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

namespace {

using namespace std::chrono_literals;

struct settings {
  std::string target;
  std::chrono::seconds idle_limit = 5min;
};

/// The two connections of one client.
struct tunnel {
  gyre::tcp_stream client;
  gyre::tcp_stream server;
  gyre::idle_deadline idle;

  [[nodiscard]] bool holds_bytes() const { return client.unsent_size() + server.unsent_size() != 0; }
};

gyre::task<> wait_a_second_into_shutdown() {
  co_await gyre::wait_for_shutdown();
  co_await gyre::sleep_for(1s);
}

// A shutdown closes only a connection that was never used. On any other, a silence may be a reply that takes its time.
gyre::task<> copy_once_used(tunnel& ends) {
  const auto first =
      co_await gyre::when_any(ends.client.readable(), ends.server.readable(), wait_a_second_into_shutdown());
  if (!std::get<0>(first) && !std::get<1>(first)) co_return;
  // Both directions push back the one deadline, so a long download does not trip it. Each reads again only when it has
  // written, which passes backpressure on, and passes its end on as a half-close.
  co_await gyre::copy_both_ways(ends.client, ends.server, {.activity = &ends.idle});
}

/// False if a transfer was broken off.
gyre::task<bool> pump(tunnel& ends) {
  const auto ended = co_await gyre::as_result(gyre::with_deadline(ends.idle, copy_once_used(ends)));
  co_return ended || (ended.error() == std::errc::timed_out && !ends.holds_bytes());
}

gyre::task<> relay(gyre::tcp_stream client, const settings& given) {
  gyre::tcp_stream server = co_await gyre::with_timeout(10s, gyre::tcp_stream::connect(given.target));
  tunnel ends{std::move(client), std::move(server), gyre::idle_deadline(given.idle_limit)};
  // The kernel would otherwise take megabytes at a time, and a slow reader would look idle in between.
  for (auto* end : {&ends.client, &ends.server}) end->set_option(IPPROTO_TCP, TCP_NOTSENT_LOWAT, 128 * 1024);

  bool whole = false;
  try {
    whole = co_await pump(ends);
  } catch (const gyre::cancelled&) {  // NOLINT(bugprone-empty-catch): the drain ran out of time
  }
  // Whatever broke a transfer is passed on as a reset, so that nobody takes it for a whole one.
  if (whole) co_return;
  ends.client.abort();
  ends.server.abort();
}

}  // namespace

int main(int argc, char** argv) {
  settings given;
  const auto set_target = [&](std::string_view text) {
    static_cast<void>(gyre::resolve(text));  // Only checks the text: a task does nothing until it is awaited.
    given.target = text;
  };
  const auto set_idle_limit = [&](std::string_view text) {
    given.idle_limit = std::chrono::seconds(samples::parse_number(text, 1, 1'000'000));
  };
  const samples::server_description description{
      "gyre-proxy",
      "Relays TCP connections to another server.",
      "127.0.0.1:7001",
      {{"to", "HOST:PORT", "the server to connect each client to; required", set_target},
       {"idle-timeout", "SECONDS", "close after so long without a byte either way; 300 by default", set_idle_limit}}};

  return samples::server_main(argc, argv, description, [&](gyre::tcp_listener listener, gyre::loop_group& workers) {
    if (given.target.empty()) throw std::invalid_argument("--to is missing; give the server as --to HOST:PORT");
    return gyre::serve(std::move(listener), workers,
                       [&](gyre::tcp_stream client) { return relay(std::move(client), given); });
  });
}
