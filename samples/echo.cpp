// gyre-echo: sends back whatever it receives. One task for each connection, spread over the workers.

#include "server_main.hpp"

#include <gyre/gyre.hpp>

#include <array>
#include <atomic>
#include <span>
#include <vector>

namespace {

using namespace std::chrono_literals;

/// Set by any connection that moves bytes. It is written only when it changes, so the loops do not fight over it.
std::atomic<bool> traffic{false};

void note_traffic() {
  if (!traffic) traffic = true;
}

/// Borrows a large buffer for as long as the peer keeps the socket busy.
gyre::task<> echo_burst(gyre::tcp_stream& peer) {
  std::vector<std::byte> buffer(std::size_t{64} * 1024);
  while (true) {
    const auto size = co_await gyre::as_result(gyre::with_timeout(1s, peer.read_some(buffer)));
    if (size.error() == std::errc::timed_out || *size == 0) co_return;
    note_traffic();
    co_await peer.write_all(std::span(buffer).first(*size));
  }
}

gyre::task<> echo(gyre::tcp_stream peer) {
  std::array<std::byte, 72> buffer;  // Small, so that an idle connection costs little.
  while (const auto size = co_await peer.read_some(buffer)) {
    note_traffic();
    co_await peer.write_all(std::span(buffer).first(size));
    if (size == buffer.size()) co_await echo_burst(peer);
  }
}

/// An echo has no requests to finish, so in a shutdown a second without traffic means that only idle clients are left.
gyre::task<> wait_for_lull_in_shutdown() {
  co_await gyre::wait_for_shutdown();
  for (traffic = true; traffic.exchange(false);) co_await gyre::sleep_for(1s);
}

gyre::task<> host(gyre::tcp_listener listener, gyre::loop_group& workers) {
  co_await gyre::when_any(gyre::serve(std::move(listener), workers, echo), wait_for_lull_in_shutdown());
}

}  // namespace

int main(int argc, char** argv) {
  return samples::server_main(argc, argv, {"gyre-echo", "Sends back whatever it receives.", "127.0.0.1:7000"}, host);
}
