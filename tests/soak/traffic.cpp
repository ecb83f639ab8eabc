// The activities that do I/O.

#include "soak/round.hpp"

#include <sys/mman.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <string>

namespace soak {
namespace {

std::string any_text(dice& chance) {
  std::string text(1 + chance.below(chance.one_in(20) ? 300'000 : 200), ' ');
  std::ranges::generate(text, [&] { return static_cast<char>(chance.next()); });
  return text;
}

void reset_on_close(const gyre::tcp_stream& stream) {
  const linger none{.l_onoff = 1, .l_linger = 0};
  setsockopt(stream.native_handle(), SOL_SOCKET, SO_LINGER, &none, sizeof none);
}

/// Reads with timeouts so short that they race with the bytes.
gyre::task<> expect_echo(gyre::tcp_stream& server, std::string_view rest, dice& chance) {
  std::string buffer(1 + chance.below(rest.size() + 64), ' ');
  while (!rest.empty()) {
    const auto size = co_await gyre::as_result(gyre::with_timeout(chance.up_to(300us), server.read_some(buffer)));
    if (size.error() == std::errc::timed_out) continue;
    if (!size || *size == 0) co_return;
    expect(rest.starts_with(std::string_view(buffer).substr(0, *size)), "the bytes that were sent come back in order");
    rest.remove_prefix(*size);
  }
}

gyre::task<> converse(stage& on, dice& chance) {
  auto server = co_await gyre::tcp_stream::connect(on.echo_server);
  if (!chance.one_in(20)) reset_on_close(server);  // Many orderly closes would use up the ports.
  for (std::uint64_t left = chance.below(30); left > 0; --left) {
    if (chance.one_in(4)) co_await gyre::switch_to(on.any_loop(chance));
    const std::string text = any_text(chance);
    co_await gyre::when_all(gyre::as_result(server.write_all(text)), expect_echo(server, text, chance));
  }
  if (chance.one_in(2)) co_await server.write_some("hanging up with this unanswered");
}

bool is_from_a_reset(std::error_code code) {
  return code == std::errc::connection_reset || code == std::errc::broken_pipe || code == std::errc::connection_refused;
}

}  // namespace

gyre::task<> echo_until_reset(gyre::tcp_stream peer) {
  reset_on_close(peer);
  std::array<std::byte, 4096> buffer{};
  for (int reads = 0; reads < 100; ++reads) {
    const std::size_t size = co_await peer.read_some(buffer);
    if (size == 0) break;
    co_await peer.write_all(std::span(buffer).first(size));
  }
}

gyre::task<> talk_to_server(stage& on, dice& chance) {
  const auto outcome = co_await gyre::as_result(converse(on, chance));
  if (outcome) co_return;
  if (!is_from_a_reset(outcome.error())) fail("a connection failed: " + outcome.error().message());
  co_await gyre::sleep_for(chance.up_to(1ms));
}

gyre::task<> write_and_read_file(stage& on, dice& chance) {
  auto scratch = gyre::file::adopt(memfd_create("soak", MFD_CLOEXEC));
  const std::string text = any_text(chance);
  const std::uint64_t offset = chance.below(10'000);
  co_await scratch.write_at(offset, text);
  co_await gyre::switch_to(on.any_loop(chance));
  std::string found(text.size(), ' ');
  const auto size = co_await gyre::as_result(gyre::with_timeout(chance.up_to(200us), scratch.read_at(offset, found)));
  expect(size ? found == text : size.error() == std::errc::timed_out, "a file gives back what was written");
}

}  // namespace soak
