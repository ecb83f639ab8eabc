// States of a socket in which a ring takes a thread, spins, or holds on to an address.

#include "io/io_support.hpp"
#include "support/echo.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include <array>

namespace {

using gyre::task;
using gyre::udp_socket;
using testing::failure_of;

/// The CPU time that the process takes while a wait times out. It is nearly all of `quiet_time` if that spins.
constexpr auto quiet_time = 400ms;
template <class Wait>
task<std::chrono::duration<double>> cost_of_waiting(Wait wait) {
  const std::clock_t start = std::clock();
  CHECK_EQ(co_await failure_of(gyre::with_timeout(quiet_time, std::move(wait))), std::errc::timed_out);
  co_return std::chrono::duration<double>(static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
}

template <class Socket, class Address, class Start>
task<> check_binds_at_once(Socket socket, Address address, Start start_waiting) {
  auto waiting = gyre::spawn(failure_of(start_waiting(socket)));
  co_await gyre::sleep_for(1ms);
  socket.close();
  CHECK_NOTHROW(socket = Socket::bind(address));
  CHECK_EQ(co_await waiting, std::errc::operation_canceled);
}

}  // namespace

TEST_CASE("peers that half-close and do not read hold no thread, and get their bytes when they do") {
  testing::in_task([]() -> task<> {
    const std::string reply = testing::noise(300'000);
    const std::array<gyre::const_bytes, 2> pieces{"", reply};
    std::vector<std::pair<gyre::tcp_stream, gyre::tcp_stream>> links;
    while (links.size() < 60) links.push_back(co_await testing::tcp_pair());
    const std::size_t threads = testing::status_field("Threads");

    std::vector<gyre::future<>> writing;
    for (auto& link : links) {
      co_await link.first.shutdown_write();
      link.second.set_send_buffer_size(4096);
      if (writing.size() % 2 == 0) {
        writing.push_back(gyre::spawn(link.second.write_all(reply)));
      } else {
        writing.push_back(gyre::spawn(link.second.write_all(pieces)));
      }
    }
    co_await gyre::sleep_for(500ms);
    CHECK(testing::status_field("Threads") <= threads);

    for (std::size_t index = 0; index < 2; ++index) {
      links[index].second.set_send_buffer_size(1 << 20);
      const std::string heard = co_await testing::read_up_to(links[index].first, reply.size());
      CHECK((heard == reply));
    }
    co_await failure_of(gyre::with_timeout(0s, gyre::when_all(std::move(writing))));
  });
}

TEST_CASE("a receive sleeps while the socket's error queue holds something, and still gets datagrams") {
  bool through_native_handle = false;
  SUBCASE("set_option") {}
  SUBCASE("setsockopt") { through_native_handle = true; }
  testing::in_task([&]() -> task<> {
    auto socket = udp_socket::bind("127.0.0.1:0");
    const int on = 1;
    if (through_native_handle) {
      setsockopt(socket.native_handle(), IPPROTO_IP, IP_RECVERR, &on, sizeof on);
    } else {
      socket.set_option(IPPROTO_IP, IP_RECVERR, on);
    }
    auto gone = udp_socket::bind("127.0.0.1:0");
    gone.connect(gone.local_endpoint());  // It keeps its port, and turns others away.
    co_await socket.send_to("x", gone.local_endpoint());
    std::array<char, 8> buffer{};
    std::array places{gyre::incoming_datagram(buffer)};
    CHECK_EQ(co_await failure_of(socket.receive(buffer)), std::errc::connection_refused);

    CHECK_LT(co_await cost_of_waiting(socket.receive(buffer)), quiet_time / 4);
    CHECK_LT(co_await cost_of_waiting(socket.receive_many(places)), quiet_time / 4);
    auto sender = udp_socket::bind("127.0.0.1:0");
    co_await gyre::when_all(socket.receive_many(places), sender.send_to("late", socket.local_endpoint()));
    CHECK(gyre::as_text(places[0].bytes()) == "late");
  });
}

TEST_CASE("the address of a socket that is closed during a wait can be bound at once") {
  testing::in_task([]() -> task<> {
    const auto accept = [](auto& listener) { return listener.accept(); };
    auto listener = gyre::tcp_listener::bind("127.0.0.1:0");
    const gyre::endpoint port = listener.local_endpoint();
    co_await check_binds_at_once(std::move(listener), port, accept);

    const testing::scratch_directory folder;
    const std::string path = folder / "socket";
    co_await check_binds_at_once(gyre::unix_listener::bind(path), path, accept);

    std::array<char, 8> buffer{};
    const auto receive = [&](udp_socket& socket) { return socket.receive(buffer); };
    auto datagrams = udp_socket::bind("127.0.0.1:0");
    const gyre::endpoint udp_port = datagrams.local_endpoint();
    co_await check_binds_at_once(std::move(datagrams), udp_port, receive);
  });
}

TEST_CASE("the end of a closed socket that is still open elsewhere is not taken for that of its number's next owner") {
  testing::in_task([]() -> task<> {
    std::array<char, 8> buffer{};
    auto earlier = gyre::unix_stream::pair();
    const int number = earlier.first.native_handle();
    const auto copy = gyre::unix_stream::adopt(dup(number));
    co_await failure_of(gyre::with_timeout(1ms, earlier.first.read_some(buffer)));
    earlier.first.close();

    auto later = gyre::unix_stream::pair();
    REQUIRE(later.first.native_handle() == number);
    auto reading = gyre::spawn(later.first.read_some(buffer));
    co_await gyre::sleep_for(1ms);
    earlier.second.close();
    co_await gyre::sleep_for(5ms);
    co_await later.second.write_all("hello");
    CHECK_EQ(co_await reading, 5);
  });
}

TEST_CASE("a second accept or receive at once is called that") {
  testing::in_task([]() -> task<> {
    auto listener = gyre::tcp_listener::bind("127.0.0.1:0");
    const std::string accepts = co_await testing::complaint_of(gyre::when_all(listener.accept(), listener.accept()));
    CHECK(accepts.starts_with("two accepts at once"));
    auto socket = udp_socket::bind("127.0.0.1:0");
    std::array<char, 8> buffer{};
    const std::string receives =
        co_await testing::complaint_of(gyre::when_all(socket.receive(buffer), socket.receive(buffer)));
    CHECK(receives.starts_with("two receives at once"));
  });
}
