#include "io/io_support.hpp"

#include <sys/socket.h>

namespace {

using gyre::task;
using gyre::udp_socket;
using testing::complaint_of;
using testing::contains;
using testing::failure_of;
using testing::noise;
using testing::on_each_driver;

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

}  // namespace
