// TCP beyond the basics, names, Unix streams and UDP.

#include "io/io_support.hpp"
#include "support/child_process.hpp"
#include "support/echo.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <unordered_set>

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
using endpoints = std::vector<endpoint>;

static_assert(gyre::stream<unix_stream>);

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

template <class Stream>
task<> echo(Stream peer) {
  co_await gyre::copy(peer, peer);
}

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

TEST_CASE("serve takes a Unix listener, on a path or an abstract name") {
  on_each_driver([]() -> task<> {
    const testing::scratch_directory scratch;
    const std::array paths{scratch / "socket", '@' + scratch.path()};
    for (const std::string& path : paths) {
      auto serving = gyre::spawn(gyre::serve(unix_listener::bind(path), &echo<unix_stream>));
      auto near = co_await unix_stream::connect(path);
      CHECK(near.peer().process == getpid());
      const std::string text = noise(1'000'000);
      const auto both = co_await gyre::when_all(testing::send_and_shut_down(near, text), drain(near));
      CHECK((std::get<1>(both) == text));
      serving.cancel();
      CHECK(co_await testing::throws<gyre::future_cancelled>(std::move(serving)));
      CHECK_EQ(co_await failure_of(unix_stream::connect(path)), std::errc::connection_refused);
    }
  });
}

TEST_CASE("a Unix listener replaces an abandoned socket, and nothing else") {
  on_each_driver([]() -> task<> {
    const testing::scratch_directory scratch;
    const std::string path = scratch / "socket";
    CHECK(contains(co_await complaint_of(unix_stream::connect(path)), "connect to \"" + path + "\": No such file"));
    unix_listener::bind(path).close();
    auto listener = unix_listener::bind(path);
    CHECK_THROWS_AS(std::ignore = unix_listener::bind(path), std::system_error);
    CHECK_EQ(co_await failure_of(gyre::with_timeout(1ms, listener.accept())), std::errc::timed_out);
    co_await gyre::write_file(scratch / "file", "precious");
    CHECK_THROWS_AS(std::ignore = unix_listener::bind(scratch / "file"), std::system_error);
    CHECK_EQ(co_await gyre::read_file(scratch / "file"), "precious");
    CHECK_THROWS_AS(std::ignore = unix_listener::bind(path + std::string(108, 'x')), std::invalid_argument);

    listen(listener.native_handle(), 0);
    const auto first = co_await unix_stream::connect(path);
    CHECK_EQ(co_await failure_of(gyre::with_timeout(5ms, unix_stream::connect(path))), std::errc::timed_out);
    co_await gyre::when_all(unix_stream::connect(path), listener.accept());
  });
}

TEST_CASE("a datagram tells its sender, and whether it was cut short") {
  on_each_driver([]() -> task<> {
    auto server = udp_socket::bind("127.0.0.1:0");
    auto client = udp_socket::bind("127.0.0.1:0");
    CHECK_THROWS_AS(std::ignore = udp_socket::bind(server.local_endpoint()), std::system_error);
    std::array<char, 4> buffer{};
    CHECK_EQ(co_await failure_of(gyre::with_timeout(1ms, server.receive(buffer))), std::errc::timed_out);
    for (const std::string_view text : std::array{"", "four", "seven.."}) {
      co_await client.send_to(text, server.local_endpoint());
      const gyre::datagram got = co_await server.receive(buffer);
      CHECK(std::string_view(buffer.data(), got.size) == text.substr(0, 4));
      CHECK(got.full_size == text.size());
      CHECK(got.truncated() == (text.size() > 4));
      CHECK(got.sender == client.local_endpoint());
    }
    const std::string huge(70'000, 'x');
    CHECK(contains(co_await complaint_of(client.send_to(huge, server.local_endpoint())),
                   fmt::format("send 70000 bytes to {} from {}: Message too long", server, client)));

    // A socket that is connected elsewhere turns the datagram away.
    server.connect(server.local_endpoint());
    client.connect(server.local_endpoint());
    CHECK(client.remote_endpoint() == server.local_endpoint());
    co_await client.send("anyone?");
    CHECK_EQ(co_await failure_of(client.receive(buffer)), std::errc::connection_refused);
  });
}

TEST_CASE("a batch of datagrams arrives apart and in order, each at its receiver") {
  on_each_driver([]() -> task<> {
    auto server = udp_socket::bind("127.0.0.1:0");
    auto other = udp_socket::bind("127.0.0.1:0");
    auto client = udp_socket::bind("127.0.0.1:0");
    client.connect(server.local_endpoint());
    const std::string text = noise(1000);
    std::vector<gyre::outgoing_datagram> batch;
    batch.reserve(101);
    for (std::size_t index = 0; index < 100; ++index)
      batch.push_back({std::span(text).subspan(index, index / 10 * 20)});
    batch.push_back({batch.back().bytes, other.local_endpoint()});

    std::array<std::array<char, 170>, 7> buffers{};
    std::vector<gyre::incoming_datagram> places(buffers.begin(), buffers.end());
    auto at_other = gyre::spawn(gyre::detail::as_task(other.receive_many(places)));
    co_await gyre::yield();
    for (std::span rest(batch); !rest.empty();) rest = rest.subspan(co_await client.send_many(rest));
    CHECK_EQ(co_await at_other, 1);
    for (std::size_t next = 0; next < 100;) {
      const std::size_t count = co_await server.receive_many(places);
      for (const auto& got : std::span(places).first(count)) {
        const std::string_view sent = gyre::as_text(batch.at(next++).bytes);
        CHECK(gyre::as_text(got.bytes()) == sent.substr(0, 170));
        CHECK(got.full_size == sent.size());
        CHECK(got.sender == client.local_endpoint());
      }
    }
  });
}

task<> shut_down_reading_later(udp_socket& socket) {
  co_await gyre::yield();
  shutdown(socket.native_handle(), SHUT_RD);
}

TEST_CASE("receiving on a UDP socket that is shut down for reading gives what has come, and then fails") {
  on_each_driver([]() -> task<> {
    const std::error_code shut_down(ESHUTDOWN, std::system_category());
    std::array<char, 8> buffer{};
    std::vector<gyre::incoming_datagram> places(1, gyre::incoming_datagram(buffer));
    for (const bool many : {true, false}) {
      auto sender = udp_socket::bind("127.0.0.1:0");
      auto socket = udp_socket::bind("127.0.0.1:0");
      socket.connect(sender.local_endpoint());
      const auto receiving = [&] {
        return many ? failure_of(gyre::with_timeout(10s, socket.receive_many(places)))
                    : failure_of(gyre::with_timeout(10s, socket.receive(buffer)));
      };
      const auto while_waiting = co_await gyre::when_all(receiving(), shut_down_reading_later(socket));
      CHECK(std::get<0>(while_waiting) == shut_down);

      co_await sender.send_to("late", socket.local_endpoint());
      CHECK_EQ(co_await receiving(), std::error_code());
      CHECK_EQ(co_await receiving(), shut_down);
      CHECK(contains(co_await complaint_of(socket.receive(buffer)), "shut down for reading"));
    }
  });
}

TEST_CASE("socat talks to TCP, Unix and UDP servers") {
  if (!testing::have_program("socat")) return;
  on_each_driver([]() -> task<> {
    const testing::scratch_directory scratch;
    auto tcp = tcp_listener::bind("127.0.0.1:0");
    const std::array targets{fmt::format("TCP:{}", tcp), "UNIX-CONNECT:" + (scratch / "socket")};
    gyre::spawn(gyre::serve(std::move(tcp), &echo<tcp_stream>));
    gyre::spawn(gyre::serve(unix_listener::bind(scratch / "socket"), &echo<unix_stream>));
    const gyre::process_options piped{.input = gyre::stdio::pipe, .output = gyre::stdio::pipe};
    const std::string text = noise(100'000);
    for (const std::string& target : targets) {
      auto socat = gyre::process::start({"socat", "-t60", "-", target}, piped);
      const auto ended = co_await socat.communicate(text);
      CHECK(ended.status.success());
      CHECK((ended.output == text));
    }

    auto udp = udp_socket::bind("127.0.0.1:0");
    auto socat = gyre::process::start({"socat", "-", fmt::format("UDP:{}", udp)}, piped);
    co_await socat.input().write_all("ping");
    std::array<char, 16> buffer{};
    const gyre::datagram got = co_await udp.receive(buffer);
    co_await udp.send_to(std::span(buffer).first(got.size), got.sender);
    gyre::buffered_reader answer(socat.output());
    CHECK_EQ(co_await answer.read_exactly(4), "ping");
  });
}

TEST_CASE("public types format as strings do, and endpoints hash") {
  const endpoint address("[::1]:80");
  CHECK(fmt::format("{:>10}|{}|{}|{}", address, gyre::loop_state::shutting_down, gyre::driver::epoll,
                    gyre::exit_status{.code = 3}) == "  [::1]:80|shutting_down|epoll|exit status 3");
  CHECK(std::unordered_set{address, endpoint("::1", 80), endpoint("::1", 81)}.size() == 2);
}

}  // namespace
