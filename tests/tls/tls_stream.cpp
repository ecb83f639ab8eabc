#include <gyre/tls.hpp>

#include "tls/setting.hpp"

#include <fmt/core.h>

#include <array>
#include <typeinfo>

namespace {

using gyre::memory_stream;
using gyre::pem;
using gyre::task;
using gyre::tls_client_context;
using gyre::tls_errc;
using gyre::tls_server_context;
using gyre::tls_stream;
using testing::authority;
using testing::contains;
using testing::drain;
using testing::failure_of;
using testing::in_task;
using testing::noise;
using testing::reversing_server;
using testing::run_shell;
using testing::send_and_shut_down;
using testing::setting;
using testing::thrown;
using testing::thrown_by;
using testing::two_ends;

static_assert(gyre::stream<tls_stream>);

task<> echo(tls_stream& peer) {
  co_await gyre::copy(peer, peer);
  co_await peer.shutdown_write();
}

}  // namespace

TEST_CASE_FIXTURE(setting, "TLS carries megabytes both ways at once over TCP, and ends in order") {
  const std::string sent = noise(3'000'000);
  in_task(
      [&]() -> task<> {
        auto listener = gyre::tcp_listener::bind("127.0.0.1:0");
        auto sockets = co_await gyre::when_all(gyre::tcp_stream::connect(listener.local_endpoint()), listener.accept());
        two_ends ends = co_await connect(std::move(std::get<0>(sockets)), std::move(std::get<1>(sockets)));
        CHECK(ends.client.transport<gyre::tcp_stream>().remote_endpoint() == listener.local_endpoint());
        CHECK_THROWS_AS(static_cast<void>(ends.client.transport<memory_stream>()), std::bad_cast);
        CHECK(fmt::format("{}", ends.client) == ends.client.to_string());
        CHECK(ends.client.version() == gyre::tls_version::v1_3);
        CHECK(ends.client.cipher().starts_with("TLS_"));
        const auto results =
            co_await gyre::when_all(drain(ends.client), send_and_shut_down(ends.client, sent), echo(ends.server));
        CHECK((std::get<0>(results) == sent));
        const std::error_code late = co_await failure_of(ends.client.write_all("more"));
        CHECK(late == std::errc::broken_pipe);
      },
      testing::each_io_driver());
}

TEST_CASE_FIXTURE(setting, "TLS works over a stream that gives a byte at a time, and over itself") {
  in_task([&]() -> task<> {
    two_ends outer = co_await connect(1);
    two_ends inner = co_await connect(std::move(outer.client), std::move(outer.server));
    const auto read_both_layers = [&]() -> task<> {
      const std::string text = co_await drain(inner.server);
      const std::string beneath = co_await drain(inner.server.transport<tls_stream>());
      CHECK(text == "nested");
      CHECK(beneath.empty());
    };
    co_await gyre::when_all(read_both_layers(), send_and_shut_down(inner.client, "nested"));
  });
}

TEST_CASE_FIXTURE(setting, "a bad certificate is refused with the reason, and the server is told") {
  thrown expected;
  SUBCASE("expired") {
    server.identities = {root.issue("server", "DNS:localhost", {-2, -1})};
    expected = {tls_errc::certificate_expired, "has expired"};
  }
  SUBCASE("not yet valid") {
    server.identities = {root.issue("server", "DNS:localhost", {1, 2})};
    expected = {tls_errc::certificate_not_yet_valid, "not yet valid"};
  }
  SUBCASE("from another authority") {
    server.identities = {authority("Stranger").issue()};
    expected = {tls_errc::certificate_untrusted, "unable to get local issuer certificate"};
  }
  SUBCASE("unknown to the system") {
    client.trust = {};
    expected = {tls_errc::certificate_untrusted, "the option trust"};
  }
  SUBCASE("for another host") {
    name = "other.test";
    expected = {tls_errc::certificate_name_mismatch, R"(it is for "localhost", "127.0.0.1")"};
  }
  SUBCASE("for another address") {
    name = "[::1]";
    expected = {tls_errc::certificate_name_mismatch, "for another name"};
  }
  const auto [at_client, at_server] = refusals();
  INFO(at_client.message);
  CHECK(at_client.code == expected.code);
  CHECK(contains(at_client.message, expected.message));
  CHECK(contains(at_client.message, name));
  CHECK(at_server.code == tls_errc::refused_by_peer);

  client.insecure_skip_verification = true;
  CHECK(gyre::run(connect()).client.is_open());
}

TEST_CASE_FIXTURE(setting, "a name that would turn verification off, or that is no host, is refused") {
  using namespace std::string_literals;
  for (const std::string& bad : {""s, "."s, ".test"s, "localhost\0.test"s, "localhost:443"s, "https://localhost"s}) {
    auto [near, far] = memory_stream::pair();
    CHECK_THROWS_AS(gyre::run(tls_stream::connect(std::move(near), bad, tls_client_context(client))),
                    std::invalid_argument);
  }
}

TEST_CASE_FIXTURE(setting, "the server picks its certificate by SNI, and sends its intermediates") {
  const authority middle("Middle", &root);
  const gyre::tls_identity shop = middle.issue("shop", "DNS:*.shop.test");
  server.identities.push_back(
      {pem::from_text(shop.key.text() + shop.certificate.text() + middle.certificate().text())});

  name = "WWW.shop.test.";
  two_ends ends = gyre::run(connect());
  CHECK(ends.server.server_name() == "WWW.shop.test");
  CHECK(ends.client.peer_certificate()->subject == "CN=shop");
  CHECK(ends.client.peer_certificate()->issuer == "CN=Middle");
  CHECK(ends.client.peer_certificate()->pem == shop.certificate.text());

  name = "127.0.0.1";
  ends = gyre::run(connect());
  CHECK(ends.server.server_name().empty());
  CHECK(ends.client.peer_certificate()->subject == "CN=server");
}

TEST_CASE_FIXTURE(setting, "ALPN gives the server's best of what the client offers") {
  server.alpn = {"h2", "http/1.1"};
  CHECK(gyre::run(connect()).server.alpn().empty());
  client.alpn = {"http/1.1", "h2"};
  const two_ends ends = gyre::run(connect());
  CHECK(ends.client.alpn() == "h2");
  CHECK(ends.server.alpn() == "h2");
  client.alpn = {"imap"};
  CHECK(contains(std::get<0>(refusals()).message, "no application protocol"));
}

TEST_CASE_FIXTURE(setting, "client certificates are required, or optional, and always verified") {
  server.client_trust = root.certificate();
  CHECK(std::get<1>(refusals()).code == tls_errc::certificate_missing);
  server.client_certificate_optional = true;
  CHECK_FALSE(gyre::run(connect()).server.peer_certificate());

  client.identity = authority("Stranger").issue("mallory");
  CHECK(std::get<1>(refusals()).code == tls_errc::certificate_untrusted);

  client.identity = root.issue("alice", "URI:spiffe://test/alice", {-1, 1}, "open sesame");
  const auto shown = gyre::run(connect()).server.peer_certificate();
  CHECK(shown->subject == "CN=alice");
  CHECK(shown->names == std::vector<std::string>{"spiffe://test/alice"});
}

TEST_CASE_FIXTURE(setting, "a bad option says what is wrong with it") {
  gyre::tls_identity& identity = server.identities[0];
  std::string expected;
  const auto expect = [&](const char* part) { expected = part; };
  SUBCASE("no identity") { server.identities.clear(), expect("at least one"); }
  SUBCASE("swapped") { std::swap(identity.certificate, identity.key), expect("there is no certificate in"); }
  SUBCASE("no key") { identity.key = {}, expect("there is no private key in"); }
  SUBCASE("another key") { identity.key = root.issue().key, expect("does not belong"); }
  SUBCASE("cut short") {
    identity.certificate = pem::from_text(identity.certificate.text().substr(0, 200));
    expect("certificate 1 in the given text is damaged");
  }
  SUBCASE("no passphrase") {
    identity = root.issue("server", "DNS:localhost", {-1, 1}, "open sesame");
    identity.passphrase.clear();
    expect("the passphrase is missing");
  }
  SUBCASE("empty file") { server.client_trust = pem::from_file(folder.write("none.pem", "")), expect("none.pem"); }
  SUBCASE("empty protocol") { server.alpn = {""}, expect("1 to 255"); }
  SUBCASE("no time") { server.handshake_timeout = 0s, expect("handshake_timeout is 0"); }
  const auto message = testing::message_of<std::invalid_argument>([&] { return tls_server_context(server); });
  CHECK_MESSAGE(contains(message, expected), message);
}

TEST_CASE_FIXTURE(setting, "a PEM file that cannot be read is named") {
  const auto refusal = [](const std::string& path) {
    return testing::message_of<std::system_error>([&] { return pem::from_file(path); });
  };
  CHECK(contains(refusal(folder / "absent.pem"), "absent.pem\": No such file"));
  CHECK(contains(refusal(folder / ""), "Is a directory"));
  CHECK(contains(refusal("/dev/zero"), "at most 16 MiB"));
  CHECK_THROWS_AS(static_cast<void>(pem::from_file(std::string("/dev/null\0.pem", 14))), std::invalid_argument);
}

TEST_CASE_FIXTURE(setting, "a handshake with a silent peer times out, and closes the stream") {
  in_task(
      [&]() -> task<> {
        auto ends = memory_stream::pair();
        const auto start = gyre::loop_clock::now();
        const thrown found = co_await thrown_by(tls_stream::accept(std::move(ends.first), tls_server_context(server)));
        CHECK(found.code == std::errc::timed_out);
        CHECK(contains(found.message, "handshake_timeout of 10 s"));
        CHECK(gyre::loop_clock::now() - start >= 10s);
        const std::error_code after = co_await failure_of(ends.second.write_all("late"));
        CHECK(after == std::errc::broken_pipe);
      },
      testing::virtual_time());
}

TEST_CASE_FIXTURE(setting, "an end without close_notify is an error, after the bytes before it") {
  SUBCASE("by default") {}
  SUBCASE("unless it is allowed") { server.allow_truncation = true; }
  in_task([&]() -> task<> {
    two_ends ends = co_await connect();
    co_await ends.client.write_all("half");
    ends.client.close();
    std::array<char, 16> buffer{};
    const std::size_t count = co_await ends.server.read_some(buffer);
    CHECK(count == 4);
    const std::error_code end = co_await failure_of(ends.server.read_some(buffer));
    CHECK(end == (server.allow_truncation ? std::error_code() : tls_errc::truncated));
  });
}

TEST_CASE_FIXTURE(setting, "a damaged record fails the stream for good, and the sender is told") {
  in_task([&]() -> task<> {
    two_ends ends = co_await connect();
    const std::string record = std::string("\x17\x03\x03\x00\x20", 5) + noise(32);
    co_await ends.client.write_all("good");
    co_await ends.client.transport<memory_stream>().write_all(record);
    std::array<char, 16> buffer{};
    const std::size_t count = co_await ends.server.read_some(buffer);
    CHECK(count == 4);
    const std::error_code reading = co_await failure_of(ends.server.read_some(buffer));
    const std::error_code writing = co_await failure_of(ends.server.write_all("reply"));
    const std::error_code told = co_await failure_of(ends.client.read_some(buffer));
    CHECK(reading == tls_errc::protocol_error);
    CHECK(writing == tls_errc::protocol_error);
    CHECK(told == tls_errc::refused_by_peer);
  });
}

TEST_CASE_FIXTURE(setting, "reads and writes that race their timeouts lose and repeat no byte") {
  const std::string sent = noise(400'000);
  std::string received;
  testing::dice dice(13);
  int write_timeouts = 0;
  int read_timeouts = 0;
  const auto write = [&](tls_stream& to) -> task<> {
    for (std::string_view left = sent; !left.empty();) {
      const std::string_view piece = left.substr(0, 1 + dice.below(5000));
      const auto count = co_await gyre::as_result(gyre::with_timeout(dice.up_to(1ms), to.write_some(piece)));
      write_timeouts += count ? 0 : 1;
      left.remove_prefix(count.value_or(0));
      co_await gyre::sleep_for(dice.up_to(2ms));
    }
    co_await to.shutdown_write();
  };
  const auto read = [&](tls_stream& from) -> task<> {
    std::array<char, 3000> buffer{};
    while (true) {
      co_await gyre::sleep_for(dice.up_to(2ms));
      if (dice.one_in(2)) static_cast<void>(co_await gyre::as_result(gyre::with_timeout(100us, from.readable())));
      const auto count = co_await gyre::as_result(gyre::with_timeout(dice.up_to(1ms), from.read_some(buffer)));
      if (count && *count == 0) co_return;
      REQUIRE((count || count.error() == std::errc::timed_out));
      read_timeouts += count ? 0 : 1;
      received.append(buffer.data(), count.value_or(0));
    }
  };
  in_task(
      [&]() -> task<> {
        two_ends ends = co_await connect(333);
        co_await gyre::when_all(write(ends.client), read(ends.server));
      },
      testing::virtual_time());
  CHECK((received == sent));
  CHECK(write_timeouts > 0);
  CHECK(read_timeouts > 0);
}

TEST_CASE_FIXTURE(setting, "a peer that does not read holds the writer to one batch") {
  const std::string sent = noise(1'000'000);
  in_task(
      [&]() -> task<> {
        two_ends ends = co_await connect(1000);
        const std::size_t counted = co_await gyre::with_timeout(1s, ends.client.write_some(sent));
        CHECK(counted == 65'536);
        const std::error_code second = co_await failure_of(gyre::with_timeout(1s, ends.client.write_some("more")));
        CHECK(second == std::errc::timed_out);

        // A read sends the rest, so waiting for the answer is no deadlock.
        const auto answer = [&]() -> task<> {
          gyre::buffered_reader reader(ends.server);
          const std::string_view request = co_await reader.read_exactly(counted);
          CHECK(sent.starts_with(request));
          co_await send_and_shut_down(ends.server, "answer");
        };
        const auto results = co_await gyre::when_all(drain(ends.client), answer());
        CHECK(std::get<0>(results) == "answer");

        const std::error_code torn = co_await failure_of(gyre::with_timeout(1s, ends.client.write_all(sent)));
        const std::error_code next = co_await failure_of(ends.client.write_some("more"));
        const std::error_code end = co_await failure_of(ends.client.shutdown_write());
        CHECK(torn == std::errc::timed_out);
        CHECK(next == std::errc::broken_pipe);
        CHECK(end == std::errc::broken_pipe);
      },
      testing::virtual_time());
}

TEST_CASE_FIXTURE(setting, "a read that is already waiting sends what a cancelled write leaves") {
  const std::string sent = noise(10'000);
  const auto converse = [&](two_ends& ends) -> task<> {
    co_await gyre::sleep_for(1s);
    const std::size_t counted = co_await gyre::with_timeout(1s, ends.client.write_some(sent));
    CHECK(counted == sent.size());
    gyre::buffered_reader reader(ends.server);
    const std::string_view request = co_await gyre::with_timeout(1s, reader.read_exactly(counted));
    CHECK((request == sent));
    co_await send_and_shut_down(ends.server, "answer");
  };
  in_task(
      [&]() -> task<> {
        two_ends reading = co_await connect(1000);
        co_await gyre::when_all(drain(reading.client), converse(reading));
        two_ends idling = co_await connect(1000);
        co_await gyre::when_all(idling.client.readable(), converse(idling));
      },
      testing::virtual_time());
}

TEST_CASE_FIXTURE(setting, "a cancelled task neither reads what is buffered nor writes") {
  in_task([&]() -> task<> {
    two_ends ends = co_await connect();
    co_await ends.client.write_all("kept");
    co_await ends.server.readable();
    std::array<char, 16> buffer{};
    const auto results = co_await gyre::when_any(ends.server.readable(), gyre::sleep_for(1h));
    CHECK(std::get<0>(results));
    const auto too_late = [&](gyre::scope& self) -> task<> {
      self.cancel();
      static_cast<void>(co_await testing::throws<gyre::cancelled>(testing::forever()));
      const bool read = co_await testing::throws<gyre::cancelled>(ends.server.read_some(buffer));
      const bool write = co_await testing::throws<gyre::cancelled>(ends.client.write_all("dropped"));
      CHECK(read);
      CHECK(write);
    };
    co_await gyre::with_scope(too_late);
    co_await send_and_shut_down(ends.client, " whole");
    const std::string all = co_await drain(ends.server);
    CHECK(all == "kept whole");
  });
}

TEST_CASE_FIXTURE(setting, "a second read is misuse, and destroying the stream ends the first") {
  in_task([&]() -> task<> {
    two_ends ends = co_await connect();
    std::array<char, 16> buffer{};
    gyre::future<thrown> first = gyre::spawn(thrown_by(ends.client.read_some(buffer)));
    co_await gyre::yield();
    const bool refused = co_await testing::throws<std::logic_error>(ends.client.read_some(buffer));
    CHECK(refused);
    ends.client = {};
    const thrown ended = co_await std::move(first);
    const std::error_code later = co_await failure_of(ends.client.write_all("late"));
    CHECK(ended.code == std::errc::operation_canceled);
    CHECK(later == std::errc::bad_file_descriptor);
  });
}

TEST_CASE_FIXTURE(setting, "serve shares one context between loops, and only counts clients that do not speak TLS") {
  const testing::captured_log log;
  const tls_server_context accepting(server);
  const tls_client_context connecting(client);
  gyre::loop_group workers(2);
  gyre::serve_stats stats;
  auto listener = gyre::tcp_listener::bind("127.0.0.1:0");
  const std::string address = fmt::format("localhost:{}", listener.local_endpoint().port());
  const auto handler = [&](gyre::tcp_stream socket) -> task<> {
    tls_stream peer = co_await tls_stream::accept(std::move(socket), accepting);
    co_await gyre::switch_to(workers.next());
    co_await echo(peer);
  };
  const auto visit = [&]() -> task<> {
    tls_stream peer = co_await tls_stream::connect(address, connecting);
    co_await send_and_shut_down(peer, "hello");
    const std::string reply = co_await drain(peer);
    CHECK(reply == "hello");
  };
  const auto clients = [&]() -> task<> {
    co_await gyre::when_all(visit(), visit(), visit(), visit());
    gyre::tcp_stream plain = co_await gyre::tcp_stream::connect(address);
    co_await plain.write_all("GET / HTTP/1.1\r\n\r\n");
    const std::error_code by_default = co_await failure_of(tls_stream::connect(address));
    CHECK(by_default == tls_errc::certificate_untrusted);
    co_await workers.shutdown_gracefully();
  };
  gyre::run(gyre::when_all(gyre::serve(std::move(listener), workers, handler, {.stats = &stats}), clients()));
  CHECK(stats.peer_errors == 2);
  CHECK(log.text().empty());
}

TEST_CASE_FIXTURE(setting, "the client talks to openssl s_server") {
  if (!testing::have_program("openssl")) return;
  client.alpn = {"reverse"};
  client.identity = root.issue("alice");
  for (const auto version : {gyre::tls_version::v1_2, gyre::tls_version::v1_3}) {
    const std::string options =
        fmt::format("-Verify 1 -verify_return_error -alpn reverse -tls1_{}", to_string(version).back());
    const reversing_server other(*this, server.identities[0], options.c_str());
    in_task([&]() -> task<> {
      tls_stream peer = co_await tls_stream::connect(other.address, tls_client_context(client));
      CHECK(peer.version() == version);
      CHECK(peer.alpn() == "reverse");
      co_await send_and_shut_down(peer, "stressed\n");
      const std::string reply = co_await drain(peer);
      CHECK(reply == "desserts\n");
    });
  }
}

TEST_CASE_FIXTURE(setting, "the client refuses an openssl s_server that is expired, untrusted, misnamed or old") {
  if (!testing::have_program("openssl")) return;
  const auto refusal = [&](const gyre::tls_identity& identity, const char* options = "") {
    const reversing_server other(*this, identity, options);
    return gyre::run(thrown_by(tls_stream::connect(other.address, tls_client_context(client))));
  };
  CHECK(refusal(root.issue("old", "IP:127.0.0.1", {-2, -1})).code == tls_errc::certificate_expired);
  CHECK(refusal(authority("Stranger").issue()).code == tls_errc::certificate_untrusted);
  CHECK(refusal(root.issue("other", "DNS:other.test")).code == tls_errc::certificate_name_mismatch);
  CHECK(contains(refusal(root.issue(), "-tls1_1 -cipher DEFAULT:@SECLEVEL=0").message, "protocol version"));
  client.min_version = gyre::tls_version::v1_3;
  CHECK(contains(refusal(root.issue(), "-tls1_2").message, "protocol version"));
}

TEST_CASE_FIXTURE(setting, "the server talks to openssl s_client, and resumes its sessions") {
  if (!testing::have_program("openssl")) return;
  server.alpn = {"greet"};
  server.client_trust = root.certificate();
  const tls_server_context accepting(server);
  auto listener = gyre::tcp_listener::bind("127.0.0.1:0");
  const auto greet = [&]() -> task<> {
    gyre::tcp_stream socket = co_await listener.accept();
    tls_stream peer = co_await tls_stream::accept(std::move(socket), accepting);
    gyre::buffered_reader reader(peer);
    const auto line = co_await reader.read_line();
    const std::string reply = fmt::format("{} {} at {} by {}\n", line.value_or("?"), peer.peer_certificate()->subject,
                                          peer.server_name(), peer.alpn());
    co_await send_and_shut_down(peer, reply);
    co_await reader.read_to_end();
  };
  const std::string command = fmt::format(
      "echo hello | {} -connect {} -servername localhost -verify_hostname localhost -verify_return_error -alpn greet "
      "-ign_eof",
      openssl("s_client", root.issue("alice")), listener.local_endpoint().to_string());
  const auto visit = [&](const std::string& options) {
    return gyre::run(gyre::when_all(run_shell(command + options), thrown_by(greet())));
  };

  for (const char* version : {"-tls1_2", "-tls1_3"}) {
    for (const bool resuming : {false, true}) {
      const auto [ending, at_server] =
          visit(fmt::format(" {} -sess_{} {}", version, resuming ? "in" : "out", folder / "session"));
      INFO(ending.output);
      CHECK(at_server.message == "");
      CHECK(ending.status == 0);
      CHECK(contains(ending.output, "hello CN=alice at localhost by greet"));
      CHECK(contains(ending.output, "Reused, TLS") == resuming);
    }
  }
  CHECK(contains(std::get<1>(visit(" -tls1_1 -cipher DEFAULT:@SECLEVEL=0")).message, "unsupported protocol"));
}

TEST_CASE("a buffered flush over TLS does not succeed until its bytes have left") {
  const setting given;
  const std::string sent = noise(50'000);
  in_task([&]() -> task<> {
    two_ends ends = co_await given.connect(4096);
    gyre::buffered_writer writer(ends.client);
    writer.append(sent);
    const auto stuck = co_await gyre::as_result(gyre::with_timeout(20ms, writer.flush()));
    CHECK(stuck.error() == std::errc::timed_out);

    gyre::buffered_reader reader(ends.server);
    const auto both =
        co_await gyre::with_timeout(20s, gyre::when_all(writer.flush(), reader.read_exactly(sent.size())));
    CHECK((std::get<1>(both) == sent));
  });
}
