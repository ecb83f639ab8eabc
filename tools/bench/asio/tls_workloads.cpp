#include <list>
#include <vector>

#include <asio/ip/tcp.hpp>
#include <asio/read.hpp>
#include <asio/ssl/context.hpp>
#include <asio/ssl/stream.hpp>
#include <asio/write.hpp>

#include "../contestant.hpp"
#include "../tls.hpp"
#include "loops.hpp"
#include "workloads.hpp"

namespace bench {
namespace {

using asio::ip::tcp;
using tls_socket = asio::ssl::stream<asio::basic_stream_socket<tcp, executor>>;

task<> shake_hands(tls_socket& peer, tls_socket::handshake_type side) {
  peer.next_layer().set_option(tcp::no_delay(true));
  SSL_clear_mode(peer.native_handle(), SSL_MODE_RELEASE_BUFFERS);  // Asio sets it, and is faster without.
  co_await peer.async_handshake(side, use_task);
}

task<> converse(tls_socket& peer, bool speaks_first, std::size_t to_send, std::size_t to_receive, std::size_t rounds) {
  const std::vector<char> sent(to_send);
  std::vector<char> received(to_receive);
  for (std::size_t round = 0; round < rounds; ++round) {
    if (speaks_first) co_await asio::async_write(peer, asio::buffer(sent), use_task);
    co_await asio::async_read(peer, asio::buffer(received), use_task);
    if (!speaks_first) co_await asio::async_write(peer, asio::buffer(sent), use_task);
  }
}

double time_traffic(tls_traffic traffic, std::size_t count) {
  const std::string identity = new_tls_identity();
  asio::ssl::context server(asio::ssl::context::tls_server);
  asio::ssl::context client(asio::ssl::context::tls_client);
  server.use_certificate_chain(asio::buffer(identity));
  server.use_private_key(asio::buffer(identity), asio::ssl::context::pem);

  asio::io_context loop(one_thread);
  const executor here = loop.get_executor();
  asio::basic_socket_acceptor<tcp, executor> listener(here, tcp::endpoint(asio::ip::address_v4::loopback(), 0));
  std::list<tls_socket> clients;
  std::list<tls_socket> servers;
  for (std::size_t made = 0; made < traffic.connections; ++made) {
    clients.emplace_back(here, client).next_layer().connect(listener.local_endpoint());
    listener.accept(servers.emplace_back(here, server).next_layer());
    spawn(here, shake_hands(clients.back(), tls_socket::client));
    spawn(here, shake_hands(servers.back(), tls_socket::server));
  }
  loop.run();
  loop.restart();

  const std::size_t rounds = std::max<std::size_t>(count / traffic.connections, 1);
  for (auto& each : clients) spawn(here, converse(each, true, traffic.message_size, traffic.reply_size, rounds));
  for (auto& each : servers) spawn(here, converse(each, false, traffic.reply_size, traffic.message_size, rounds));
  const stopwatch watch;
  loop.run();
  return watch.nanoseconds_per(rounds * traffic.connections);
}

}  // namespace

double tls_small(std::size_t count) { return time_traffic(small_tls_messages, count); }
double tls_large(std::size_t count) { return time_traffic(large_tls_messages, count); }

}  // namespace bench
