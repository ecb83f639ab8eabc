#include "io/io_support.hpp"
#include "support/child_process.hpp"
#include "support/echo.hpp"

#include <sys/socket.h>
#include <unistd.h>

namespace {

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

template <class Stream>
task<> echo(Stream peer) {
  co_await gyre::copy(peer, peer);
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

}  // namespace
