#include "support/echo.hpp"

#include <array>
#include <stdexcept>

namespace testing {

gyre::task<> echo(gyre::tcp_stream peer) {
  std::array<std::byte, 4096> buffer{};
  while (const auto size = co_await peer.read_some(buffer)) co_await peer.write_all(std::span(buffer).first(size));
}

gyre::endpoint start_echo_server(gyre::event_loop& loop) {
  auto listener = gyre::tcp_listener::bind("127.0.0.1:0");
  const gyre::endpoint address = listener.local_endpoint();
  loop.spawn(gyre::serve(std::move(listener), echo));
  return address;
}

gyre::task<std::string> read_up_to(gyre::tcp_stream& source, std::size_t size) {
  std::string text(size, '\0');
  std::size_t filled = 0;
  while (const auto more = co_await source.read_some(std::span(text).subspan(filled))) filled += more;
  text.resize(filled);
  co_return text;
}

gyre::task<> round_trip(gyre::tcp_stream& server, std::string_view text) {
  co_await server.write_all(text);
  const std::string answer = co_await read_up_to(server, text.size());
  if (answer != text) throw std::runtime_error("the echo differs from what was sent");
}

gyre::task<std::pair<gyre::tcp_stream, gyre::tcp_stream>> tcp_pair() {
  auto listener = gyre::tcp_listener::bind("127.0.0.1:0");
  auto client = co_await gyre::tcp_stream::connect(listener.local_endpoint());
  auto server = co_await listener.accept();
  co_return std::pair(std::move(client), std::move(server));
}

}  // namespace testing
