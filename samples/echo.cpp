// gyre-echo: sends back whatever it receives. One task for each connection, spread over the workers.

#include "server_main.hpp"

#include <gyre/gyre.hpp>

#include <array>
#include <span>
#include <vector>

namespace {

/// Borrows a large buffer for as long as the peer keeps the socket busy.
gyre::task<> echo_burst(gyre::tcp_stream& peer) {
  using namespace std::chrono_literals;
  std::vector<std::byte> buffer(std::size_t{64} * 1024);
  while (true) {
    const auto size = co_await gyre::as_result(gyre::with_timeout(1s, peer.read_some(buffer)));
    if (size.error() == std::errc::timed_out || *size == 0) co_return;
    co_await peer.write_all(std::span(buffer).first(*size));
  }
}

gyre::task<> echo(gyre::tcp_stream peer) {
  std::array<std::byte, 96> buffer;  // Small, so that an idle connection costs little.
  while (const auto size = co_await peer.read_some(buffer)) {
    co_await peer.write_all(std::span(buffer).first(size));
    if (size == buffer.size()) co_await echo_burst(peer);
  }
}

}  // namespace

int main(int argc, char** argv) {
  return samples::server_main(argc, argv, {"gyre-echo", "Sends back whatever it receives.", "127.0.0.1:7000"},
                              [](gyre::tcp_listener listener, gyre::loop_group& workers) {
                                return gyre::serve(std::move(listener), workers, echo);
                              });
}
