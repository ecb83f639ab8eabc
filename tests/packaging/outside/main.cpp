// A program that knows Gyre only as a dependency. It prints "hello", and then "tls" if it was built with that.

#include <gyre/gyre.hpp>
#ifdef WITH_TLS
#include <gyre/tls.hpp>
#endif

#include <fmt/core.h>

#include <string>
#include <vector>

namespace {

gyre::task<std::string> greet(gyre::event_loop& worker) {
  auto listener = gyre::tcp_listener::bind("127.0.0.1:0");
  auto client = co_await gyre::tcp_stream::connect(listener.local_endpoint());
  auto server = co_await listener.accept();
  co_await client.write_all("hello");
  co_await gyre::switch_to(worker);
  std::string heard(16, ' ');
  heard.resize(co_await server.read_some(heard));
  co_return heard;
}

// An older g++ that lacks the option which comes with the dependency fails on this under -O2 -fchecking.
gyre::task<std::vector<int>> gather(std::size_t count) {
  std::vector<int> values;
  while (values.size() < count) {
    values.push_back(1);
    co_await gyre::sleep_for(std::chrono::microseconds(1));
  }
  co_return values;
}

}  // namespace

int main() {
  if (gyre::run(gather(3)) != std::vector(3, 1)) return 1;
  gyre::event_loop worker;
  fmt::print("{}", gyre::run(greet(worker)));
#ifdef WITH_TLS
  const gyre::tls_client_context context;
  fmt::print(" tls");
#endif
}
