#include "../contestant.hpp"
#include "../tls.hpp"
#include "workloads.hpp"

#include <gyre/gyre.hpp>
#include <gyre/tls.hpp>

#include <vector>

namespace bench::on_gyre {
namespace {

using gyre::task;
using gyre::tls_stream;

task<> converse(tls_stream peer, bool speaks_first, std::size_t to_send, std::size_t to_receive, std::size_t rounds) {
  const std::vector<std::byte> sent(to_send);
  std::vector<std::byte> received(to_receive);
  for (std::size_t round = 0; round < rounds; ++round) {
    if (speaks_first) co_await peer.write_all(sent);
    for (std::span left(received); !left.empty();) {
      const std::size_t count = co_await peer.read_some(left);
      left = left.subspan(count);
    }
    if (!speaks_first) co_await peer.write_all(sent);
  }
}

task<double> time_traffic(tls_traffic traffic, std::size_t count) {
  const auto identity = gyre::pem::from_text(new_tls_identity());
  const gyre::tls_server_context server({.identities = {{identity}}});
  const gyre::tls_client_context client({.trust = identity});
  auto listener = gyre::tcp_listener::bind("127.0.0.1:0");
  const std::size_t rounds = std::max<std::size_t>(count / traffic.connections, 1);

  std::vector<task<>> ends;
  for (std::size_t made = 0; made < traffic.connections; ++made) {
    gyre::tcp_stream near = co_await gyre::tcp_stream::connect(listener.local_endpoint());
    gyre::tcp_stream far = co_await listener.accept();
    auto pair = co_await gyre::when_all(tls_stream::connect(std::move(near), "localhost", client),
                                        tls_stream::accept(std::move(far), server));
    ends.push_back(converse(std::move(std::get<0>(pair)), true, traffic.message_size, traffic.reply_size, rounds));
    ends.push_back(converse(std::move(std::get<1>(pair)), false, traffic.reply_size, traffic.message_size, rounds));
  }
  const stopwatch watch;
  co_await gyre::when_all(std::move(ends));
  co_return watch.nanoseconds_per(rounds * traffic.connections);
}

}  // namespace

double tls_small(std::size_t count) { return gyre::run(time_traffic(small_tls_messages, count)); }
double tls_large(std::size_t count) { return gyre::run(time_traffic(large_tls_messages, count)); }

}  // namespace bench::on_gyre
