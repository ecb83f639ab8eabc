#include "io/io_support.hpp"
#include "support/echo.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

namespace {

using gyre::endpoint;
using gyre::task;
using gyre::tcp_listener;
using gyre::tcp_stream;
using gyre::udp_socket;
using gyre::unix_listener;
using gyre::unix_stream;
using testing::complaint_of;
using testing::contains;
using testing::drain;
using testing::failure_of;
using testing::noise;
using testing::on_each_driver;

task<> write_pieces(tcp_stream& to, std::span<const gyre::const_bytes> pieces) {
  co_await to.write_all(pieces);
  co_await to.shutdown_write();
}

TEST_CASE("a vectored write arrives whole and in order, however it is cut") {
  on_each_driver([]() -> task<> {
    auto ends = co_await testing::tcp_pair();
    auto& [near, far] = ends;
    near.set_send_buffer_size(50'000);
    const std::string text = noise(3'000'000);
    std::vector<gyre::const_bytes> pieces;
    testing::dice dice(5);
    for (std::string_view rest = text; !rest.empty(); rest.remove_prefix(pieces.back().size())) {
      pieces.emplace_back(rest.substr(0, dice.one_in(1500) ? 400'000 : dice.below(100)));
    }
    const std::array<gyre::const_bytes, 3> few{"ab", "", "c"};
    CHECK_EQ(co_await near.write_some(few), 3);
    co_await near.write_all(std::span(few).first(0));
    const auto both = co_await gyre::when_all(write_pieces(near, pieces), drain(far));
    CHECK((std::get<1>(both) == "abc" + text));
  });
}

TEST_CASE("a peer that never reads holds a vectored write up, and one that aborts fails it") {
  on_each_driver([]() -> task<> {
    const std::string megabyte(1 << 20, 'x');
    const std::vector<gyre::const_bytes> pieces(200, megabyte);
    auto stuck = co_await testing::tcp_pair();
    co_await std::get<0>(stuck).writable();
    CHECK_EQ(co_await failure_of(gyre::with_timeout(20ms, std::get<0>(stuck).write_all(pieces))), std::errc::timed_out);
    CHECK_EQ(co_await failure_of(std::get<0>(stuck).write_some("x")), std::errc::broken_pipe);

    auto ends = co_await testing::tcp_pair();
    auto writing = gyre::spawn(failure_of(std::get<0>(ends).write_all(pieces)));
    co_await std::get<1>(ends).readable();
    std::get<1>(ends).abort();
    const std::error_code failure = co_await writing;
    CHECK((failure == std::errc::connection_reset || failure == std::errc::broken_pipe));
  });
}

TEST_CASE("an abort reaches a buffered reader as a reset that names the peer") {
  on_each_driver([]() -> task<> {
    auto ends = co_await testing::tcp_pair();
    auto& [near, far] = ends;
    gyre::buffered_reader reader(near);
    far.abort();
    CHECK(contains(co_await complaint_of(reader.read_line()), fmt::format("read from {}: Connection reset", near)));
  });
}

TEST_CASE("options reach the socket, and bad ones are refused") {
  on_each_driver([]() -> task<> {
    auto listener = tcp_listener::bind("127.0.0.1:0", {.reuse_port = true});
    CHECK_THROWS_AS(std::ignore = tcp_listener::bind(listener.local_endpoint()), std::system_error);
    CHECK(tcp_listener::bind(listener.local_endpoint(), {.reuse_port = true}).is_open());
    auto near = co_await tcp_stream::connect(listener.local_endpoint(), {.local = endpoint("127.0.0.2:0")});
    CHECK(near.local_endpoint().address() == "127.0.0.2");

    near.set_keep_alive({{.idle = 2min, .interval = 7s, .probes = 3}});
    near.set_no_delay(false);
    near.set_user_timeout(5s);
    CHECK(near.option(SOL_SOCKET, SO_KEEPALIVE) == 1);
    CHECK(near.option(IPPROTO_TCP, TCP_KEEPIDLE) == 120);
    CHECK(near.option(IPPROTO_TCP, TCP_KEEPINTVL) == 7);
    CHECK(near.option(IPPROTO_TCP, TCP_KEEPCNT) == 3);
    CHECK(near.option(IPPROTO_TCP, TCP_NODELAY) == 0);
    CHECK(near.option(IPPROTO_TCP, TCP_USER_TIMEOUT) == 5000);
    near.set_keep_alive(std::nullopt);
    CHECK(near.option(SOL_SOCKET, SO_KEEPALIVE) == 0);
    CHECK_THROWS_AS(near.set_keep_alive({{.probes = 0}}), std::invalid_argument);
    CHECK_THROWS_AS(near.set_option(SOL_SOCKET, -1, 1), std::system_error);
  });
}

TEST_CASE("a socket can be adopted as what it is, and otherwise stays the caller's") {
  on_each_driver([]() -> task<> {
    const auto original = tcp_listener::bind("127.0.0.1:0");
    const int listening = dup(original.native_handle());
    CHECK_THROWS_AS(std::ignore = tcp_stream::adopt(listening), std::invalid_argument);
    CHECK_THROWS_AS(std::ignore = unix_listener::adopt(listening), std::invalid_argument);
    CHECK_THROWS_AS(std::ignore = udp_socket::adopt(listening), std::invalid_argument);
    CHECK_THROWS_AS(std::ignore = unix_stream::adopt(-1), std::system_error);
    auto listener = tcp_listener::adopt(listening);

    const int blocking = socket(AF_INET, SOCK_STREAM, 0);
    const endpoint address = listener.local_endpoint();
    REQUIRE(connect(blocking, address.native(), address.native_size()) == 0);
    auto near = tcp_stream::adopt(blocking);
    CHECK(near.remote_endpoint() == address);
    CHECK(near.option(IPPROTO_TCP, TCP_NODELAY) == 1);
    auto far = co_await listener.accept();
    co_await testing::send_and_shut_down(far, "hello");
    CHECK_EQ(co_await drain(near), "hello");
  });
}

}  // namespace
