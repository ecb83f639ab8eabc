// gyre-echo: sends back whatever it receives. One task for each connection, spread over the workers.

#include "lull.hpp"
#include "server_main.hpp"

#include <gyre/flow/as_result.hpp>
#include <gyre/flow/timeout.hpp>
#include <gyre/net/serve.hpp>
#include <gyre/net/tcp.hpp>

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

bool had_traffic() { return traffic.exchange(false); }

/// Borrows a buffer for as long as the peer keeps the socket busy, and doubles it whenever a read fills it.
gyre::task<> echo_burst(gyre::tcp_stream& peer) {
  constexpr std::size_t largest = std::size_t{256} << 10;
  std::vector<std::byte> buffer(512);
  while (true) {
    const auto size = co_await gyre::as_result(gyre::with_timeout(1s, peer.read_some(buffer)));
    if (size.error() == std::errc::timed_out || *size == 0) co_return;
    note_traffic();
    co_await peer.write_all(std::span(buffer).first(*size));
    if (*size == buffer.size() && *size < largest) buffer = std::vector<std::byte>(2 * *size);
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

gyre::task<> host(gyre::tcp_listener listener, gyre::loop_group& workers) {
  return samples::until_lull_in_shutdown(gyre::serve(std::move(listener), workers, echo), had_traffic);
}

}  // namespace

int main(int argc, char** argv) {
  return samples::server_main(argc, argv, {"gyre-echo", "Sends back whatever it receives.", "127.0.0.1:7000"}, host);
}
