#include "io/io_support.hpp"

#include <sys/socket.h>
#include <unistd.h>

namespace {

using gyre::endpoint;
using gyre::task;
using gyre::tcp_listener;
using gyre::tcp_stream;
using testing::complaint_of;
using testing::contains;
using testing::failure_of;
using testing::on_each_driver;
using endpoints = std::vector<endpoint>;

/// Holds a port, and refuses connections to it.
class refusing_port {
 public:
  explicit refusing_port(const char* address = "127.0.0.1:0") : holder_(tcp_listener::bind(address)) {
    const endpoint bound = holder_.local_endpoint();
    holder_.close();
    holder_ = tcp_listener::bind(bound);  // A port that was asked for by number stays bound when listening stops.
    shutdown(holder_.native_handle(), SHUT_RDWR);
  }
  [[nodiscard]] endpoint address() const { return holder_.local_endpoint(); }

 private:
  tcp_listener holder_;
};

/// With its backlog full, a listener lets further attempts go unanswered.
task<std::tuple<tcp_listener, tcp_stream>> silent_port() {
  auto listener = tcp_listener::bind("127.0.0.1:0", {.backlog = 0});
  tcp_stream filler = co_await tcp_stream::connect(listener.local_endpoint());
  co_await gyre::wait_ready(listener.native_handle(), gyre::interest::read);
  co_return std::tuple(std::move(listener), std::move(filler));
}

TEST_CASE("resolve gives the addresses of localhost, and numeric ones as they are") {
  on_each_driver([]() -> task<> {
    const endpoints local = co_await gyre::resolve(" localhost:80 ");
    CHECK(std::ranges::count(local, endpoint("127.0.0.1:80")) == 1);
    const endpoints numeric = co_await gyre::resolve("::1", 443);
    CHECK(numeric == endpoints(1, endpoint("[::1]:443")));
    for (const char* text : {"localhost", "localhost:http", "127.1:80", "1.2.3.256:80", "http://localhost:80"}) {
      CHECK_THROWS_AS(std::ignore = gyre::resolve(text), std::invalid_argument);
    }
    CHECK_THROWS_AS(std::ignore = gyre::resolve("local host", 80), std::invalid_argument);
    CHECK_THROWS_AS(std::ignore = gyre::resolve(std::string("localhost\0x", 11), 80), std::invalid_argument);

    auto listener = tcp_listener::bind("127.0.0.1:0");
    const std::string name = fmt::format("localhost:{}", listener.local_endpoint().port());
    const auto near = co_await tcp_stream::connect(name);
    CHECK(near.remote_endpoint() == listener.local_endpoint());
  });
}

TEST_CASE("a failed attempt starts the next at once, and a silent one after the delay") {
  on_each_driver([]() -> task<> {
    const auto silent = co_await silent_port();
    const refusing_port refusing;
    auto listener = tcp_listener::bind("127.0.0.1:0");
    const endpoint good = listener.local_endpoint();
    const std::size_t descriptors = testing::open_descriptors();

    endpoints peers{refusing.address(), refusing.address(), good};
    auto near = co_await tcp_stream::connect(peers, {.attempt_delay = 1h});
    CHECK(near.remote_endpoint() == good);

    peers = {std::get<0>(silent).local_endpoint(), good};
    CHECK_EQ(co_await failure_of(gyre::with_timeout(30ms, tcp_stream::connect(peers, {.attempt_delay = 1h}))),
             std::errc::timed_out);
    near = co_await tcp_stream::connect(peers, {.attempt_delay = 10ms});
    CHECK(near.remote_endpoint() == good);
    CHECK(testing::open_descriptors() == descriptors + 1);
  });
}

TEST_CASE("the families take turns, and the error lists every attempt") {
  on_each_driver([]() -> task<> {
    if (!testing::have_ipv6()) co_return testing::skip("no IPv6");
    const refusing_port first("[::1]:0");
    const refusing_port second("[::1]:0");
    const refusing_port third;
    const endpoints peers{first.address(), second.address(), third.address()};
    CHECK(contains(
        co_await complaint_of(tcp_stream::connect(peers, {.attempt_delay = 1h})),
        fmt::format("tried {0} ({3}), {1} ({3}), {2} ({3})", peers[0], peers[2], peers[1], "Connection refused")));
    CHECK_EQ(co_await failure_of(tcp_stream::connect(peers)), std::errc::connection_refused);
    CHECK_THROWS_AS(std::ignore = tcp_stream::connect(endpoints()), std::invalid_argument);
  });
}

}  // namespace
