#include "echo.hpp"

#include <csignal>
#include <cstdio>

#include <asio/detached.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/signal_set.hpp>
#include <asio/write.hpp>

#include "../contestant.hpp"
#include "../echo_buffer.hpp"
#include "loops.hpp"

namespace bench {
namespace {

using asio::ip::tcp;
using tcp_socket = asio::basic_stream_socket<tcp, executor>;
using tcp_acceptor = asio::basic_socket_acceptor<tcp, executor>;

// Ends with an exception when the peer leaves.
task<> echo(tcp_socket peer) {
  peer.set_option(tcp::no_delay(true));
  echo_buffer buffer;
  for (;;) {
    const std::span<char> room = buffer.room();
    const auto size = co_await peer.async_read_some(asio::buffer(room.data(), room.size()), use_task);
    co_await asio::async_write(peer, asio::buffer(buffer.filled(size).data(), size), use_task);
  }
}

task<> accept_all(tcp_acceptor& listener) {
  for (;;) {
    auto peer = co_await listener.async_accept(use_task);
    asio::co_spawn(listener.get_executor(), echo(std::move(peer)), asio::detached);
  }
}

}  // namespace

int serve_echo() try {
  asio::io_context loop(one_thread);
  asio::signal_set stop(loop, SIGTERM);
  stop.async_wait([&loop](asio::error_code, int) { loop.stop(); });

  tcp_acceptor listener(loop.get_executor(), tcp::endpoint(asio::ip::address_v4::loopback(), 0));
  std::printf("listening on 127.0.0.1:%d\n", listener.local_endpoint().port());
  std::fflush(stdout);

  spawn(loop.get_executor(), accept_all(listener));
  loop.run();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "echo-server: %s\n", error.what());
  return exit_failure;
}

}  // namespace bench
