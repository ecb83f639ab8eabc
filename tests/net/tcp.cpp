#include <gyre/net/tcp.hpp>

#include "io/io_support.hpp"
#include "support/echo.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

using namespace testing;

namespace {

std::string complaint_about(std::string_view text) {
  return message_of<std::invalid_argument>([&] { std::ignore = gyre::endpoint(text); });
}

int option_of(int fd, int level, int option) {
  int value = 0;
  socklen_t size = sizeof value;
  getsockopt(fd, level, option, &value, &size);
  return value;
}

}  // namespace

TEST_CASE("an endpoint reads what people type") {
  CHECK(gyre::endpoint("127.0.0.1:80").to_string() == "127.0.0.1:80");
  CHECK(gyre::endpoint(" LocalHost : 8080\r\n").to_string() == "127.0.0.1:8080");
  CHECK(gyre::endpoint(":8080").to_string() == "0.0.0.0:8080");
  CHECK(gyre::endpoint("[::FFFF:0:1]:65535").to_string() == "[::ffff:0.0.0.1]:65535");
  CHECK(gyre::endpoint("[fe80::1%lo]:1").to_string() == "[fe80::1%1]:1");
  CHECK((gyre::endpoint("0.0.0.0:0") == gyre::endpoint()));
  CHECK((gyre::endpoint("::1", 80) == gyre::endpoint("[::1]:80")));
}

TEST_CASE("an endpoint says what is wrong with the rest") {
  CHECK(contains(complaint_about(""), "port is missing"));
  CHECK(contains(complaint_about("127.0.0.1"), "port is missing"));
  CHECK(contains(complaint_about("[::1]"), "port is missing"));
  CHECK(contains(complaint_about("8080"), "write localhost:8080 or :8080"));
  CHECK(contains(complaint_about("localhost:65536"), "between 0 and 65535"));
  CHECK(contains(complaint_about("localhost:-1"), "between 0 and 65535"));
  CHECK(contains(complaint_about("localhost:http"), "\"http\""));
  CHECK(contains(complaint_about("::1:80"), "brackets"));
  CHECK(contains(complaint_about("[::1:80"), "closing ]"));
  CHECK(contains(complaint_about("1.2.3.256:80"), "four numbers"));
  CHECK(contains(complaint_about("http://localhost:80"), "URL"));
  CHECK(contains(complaint_about("a\nb:80"), R"("a\nb")"));
  CHECK(contains(complaint_about(std::string_view("127.0.0.1\0x:80", 14)), "zero byte"));
  CHECK(complaint_about(std::string(1'000'000, 'x')).size() < 400);
}

TEST_CASE("a port in use, and a refused connection, are named with their cause") {
  auto listener = gyre::tcp_listener::bind("127.0.0.1:0");
  const gyre::endpoint address = listener.local_endpoint();
  const auto in_use = message_of<std::system_error>([&] { std::ignore = gyre::tcp_listener::bind(address); });
  CHECK(in_use.starts_with("bind " + address.to_string() + ": Address already in use; stop the program"));
  listener.close();
  CHECK(message_of<std::system_error>([&] { gyre::run(gyre::tcp_stream::connect(address)); }) ==
        "connect to " + address.to_string() + ": Connection refused");
}

TEST_CASE("connections work on IPv4 and IPv6, with safe defaults") {
  std::vector<std::string> addresses{"127.0.0.1:0"};
  if (have_ipv6()) addresses.emplace_back("[::1]:0");
  for (const std::string& local : addresses) {
    in_task([&]() -> gyre::task<> {
      auto listener = gyre::tcp_listener::bind(local);
      auto client = co_await gyre::tcp_stream::connect(listener.local_endpoint());
      auto server = co_await listener.accept();
      CHECK((server.remote_endpoint() == client.local_endpoint()));
      CHECK(option_of(listener.native_handle(), SOL_SOCKET, SO_REUSEADDR) != 0);
      for (const int fd : {client.native_handle(), server.native_handle()}) {
        CHECK(option_of(fd, IPPROTO_TCP, TCP_NODELAY) != 0);
        CHECK((fcntl(fd, F_GETFD) & FD_CLOEXEC) != 0);
      }

      co_await client.write_all("hello");
      co_await client.shutdown_write();
      co_await server.readable();
      const std::string request = co_await read_up_to(server, 100);
      CHECK(request == "hello");
      co_await server.write_all("still open");
      const std::string reply = co_await read_up_to(client, 10);
      CHECK(reply == "still open");
    });
  }
}

TEST_CASE("a large write arrives whole while a read is in flight on the same socket") {
  gyre::event_loop server;
  const gyre::endpoint address = start_echo_server(server);
  std::string sent(std::size_t{8} << 20, '\0');
  dice random(1);
  for (char& each : sent) each = static_cast<char>(random.next());
  in_task([&]() -> gyre::task<> {
    auto peer = co_await gyre::tcp_stream::connect(address);
    const auto both = co_await gyre::when_all(peer.write_all(sent), read_up_to(peer, sent.size()));
    CHECK((std::get<1>(both) == sent));
  });
}

TEST_CASE("a socket is handed over by moving it, and outlives its loops") {
  auto ends = gyre::run(tcp_pair());
  gyre::event_loop other;
  auto serving = other.spawn(echo(std::move(ends.second)));
  gyre::run(round_trip(ends.first, "one"));
  gyre::run(round_trip(ends.first, "two"));
  ends.first.close();
  serving.get();
}

TEST_CASE("two reads at once, two loops at once and a blocking-queue loop are named as misuse") {
  auto ends = gyre::run(tcp_pair());
  std::array<char, 1> buffer{};
  const auto complaint = [](auto awaitable, const gyre::loop_options& options = {}) {
    return message_of<std::logic_error>([&] { gyre::run(std::move(awaitable), options); });
  };
  CHECK(contains(complaint(gyre::when_all(ends.first.read_some(buffer), ends.first.readable())), "two reads at once"));
  CHECK(contains(complaint(ends.first.write_all("x"), {.driver = gyre::driver::blocking_queue}), "blocking_queue"));

  gyre::event_loop other;
  other.spawn(ends.first.read_some(buffer));
  settle(other);
  CHECK(contains(complaint(ends.first.write_all("x")), "two loops"));
}

TEST_CASE("closing ends the operations in flight, from any thread, and then the descriptor") {
  gyre::event_loop loop;
  auto ends = gyre::run(tcp_pair());
  std::array<char, 1> buffer{};
  auto reading = loop.spawn(gyre::as_result(ends.first.read_some(buffer)));
  settle(loop);
  SUBCASE("closed by another thread") { ends.first.close(); }
  SUBCASE("destroyed on the loop") {
    loop.submit([&] { ends.first = {}; }).get();
  }
  CHECK(reading.get().error() == std::errc::operation_canceled);
  CHECK(gyre::run(ends.second.read_some(buffer)) == 0);
  CHECK(gyre::run(gyre::as_result(ends.first.read_some(buffer))).error() == std::errc::bad_file_descriptor);
}

TEST_CASE("a read that was queued before a close never sees the next owner of the number") {
  in_task([]() -> gyre::task<> {
    auto ends = co_await tcp_pair();
    std::array<char, 1> buffer{};
    std::array<int, 2> stranger{};
    const auto close_and_reuse = [&]() -> gyre::task<> {
      ends.first.close();
      socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, stranger.data());
      for (const int fd : stranger) send(fd, "!", 1, 0);
      co_return;
    };
    const auto both = co_await gyre::when_all(gyre::as_result(ends.first.read_some(buffer)), close_and_reuse());
    CHECK(std::get<0>(both).error() == std::errc::operation_canceled);
    for (const int fd : stranger) close(fd);
  });
}

TEST_CASE("after an interrupted write_all further writes fail, but write_some can be resumed") {
  in_task([]() -> gyre::task<> {
    const std::string large(std::size_t{32} << 20, 'x');
    auto ends = co_await tcp_pair();
    const bool timed_out = co_await throws<gyre::timed_out>(gyre::with_timeout(5ms, ends.first.write_all(large)));
    CHECK(timed_out);
    const auto next = co_await gyre::as_result(ends.first.write_some("y"));
    CHECK(next.error() == std::errc::broken_pipe);

    ends = co_await tcp_pair();
    std::size_t written = 0;
    while (const auto more = co_await gyre::as_result(gyre::with_timeout(20ms, ends.first.write_some(large)))) {
      written += *more;
    }
    const auto both = co_await gyre::when_all(ends.first.write_all("y"), read_up_to(ends.second, written + 1));
    CHECK(std::get<1>(both).find('y') == written);
  });
}

TEST_CASE("writing to a peer that has gone is an error, not SIGPIPE") {
  in_task([]() -> gyre::task<> {
    auto ends = co_await tcp_pair();
    ends.second.close();
    gyre::result<> outcome;
    while (outcome.error() != std::errc::broken_pipe) outcome = co_await gyre::as_result(ends.first.write_all("x"));
    CHECK_FALSE(outcome);
  });
}

TEST_CASE("waiting to write to a peer that has half-closed and does not read lets the loop sleep") {
  const std::string large(std::size_t{1} << 20, 'x');
  in_task([&]() -> gyre::task<> {
    auto ends = co_await tcp_pair();
    co_await ends.second.shutdown_write();
    std::size_t written = 0;
    while (const auto more = co_await gyre::as_result(gyre::with_timeout(20ms, ends.first.write_some(large)))) {
      written += *more;
    }
    CHECK(ends.first.unsent_size() != 0);

    for (int time = 0; time < 3; ++time) {
      const auto sleeps = gyre::this_loop().stats().sleeps;
      const auto more = co_await gyre::as_result(gyre::with_timeout(50ms, ends.first.write_some(large)));
      written += more.value_or(0);
      CHECK((more || gyre::this_loop().stats().sleeps > sleeps));
    }
    while (send(ends.first.native_handle(), "x", 1, MSG_DONTWAIT) == 1) ++written;
    const bool waited = co_await throws<gyre::timed_out>(gyre::with_timeout(20ms, ends.first.writable()));
    CHECK(waited);
    co_await gyre::with_timeout(20s, gyre::when_all(ends.first.writable(), read_up_to(ends.second, written)));
  });
}

TEST_CASE("half-closing an adopted socket leaves it open for reading") {
  in_task([]() -> gyre::task<> {
    auto ends = co_await tcp_pair();
    auto adopted = gyre::pipe_stream::adopt(dup(ends.first.native_handle()));
    co_await adopted.shutdown_write();
    const std::string request = co_await read_up_to(ends.second, 1);
    CHECK(request.empty());
    co_await ends.second.write_all("!");
    std::array<char, 1> reply{};
    const std::size_t size = co_await adopted.read_some(reply);
    CHECK(size == 1);
  });
}
