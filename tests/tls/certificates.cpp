// Certificates that must not be accepted, although a part of OpenSSL would.

#include "tls/setting.hpp"

namespace {

using gyre::task;
using gyre::tls_errc;
using gyre::tls_stream;
using testing::contains;
using testing::setting;

/// Spoils the encoding of the first certificate that it reads in the clear.
struct spoiling_stream : gyre::tcp_stream {
  explicit spoiling_stream(gyre::tcp_stream connected) : tcp_stream(std::move(connected)) {}

  task<std::size_t> read_some(gyre::mutable_bytes buffer) {
    const std::size_t size = co_await tcp_stream::read_some(buffer);
    const std::size_t version = gyre::as_text(buffer.first(size)).find("\xa0\x03\x02\x01\x02");
    if (version != std::string_view::npos) buffer[version + 2] = std::byte{0x04};
    co_return size;
  }
};

}  // namespace

TEST_CASE_FIXTURE(setting, "a common name does not stand in for a host among the alternative names") {
  server.identities = {root.issue("localhost", "URI:spiffe://example.org/other")};
  const testing::thrown at_client = std::get<0>(refusals());
  CHECK(at_client.code == tls_errc::certificate_name_mismatch);
  CHECK(contains(at_client.message, "spiffe://example.org/other"));
}

TEST_CASE_FIXTURE(setting, "a certificate that cannot be decoded is invalid, and is not the peer's refusal") {
  if (!testing::have_program("openssl")) return;
  const testing::reversing_server peer(*this, root.issue(), "-tls1_2");
  spoiling_stream spoiled(gyre::run(gyre::tcp_stream::connect(peer.address)));
  const gyre::tls_client_context context(client);
  CHECK(gyre::run(testing::failure_of(tls_stream::connect(std::move(spoiled), name, context))) ==
        tls_errc::certificate_invalid);
}

TEST_CASE_FIXTURE(setting, "a session is not resumed once its client's certificate has expired") {
  if (!testing::have_program("openssl")) return;
  server.client_trust = root.certificate();
  const gyre::tls_server_context accepting(server);
  auto listener = gyre::tcp_listener::bind("127.0.0.1:0");
  const auto admit = [&]() -> task<> {
    gyre::tcp_stream socket = co_await listener.accept();
    tls_stream peer = co_await tls_stream::accept(std::move(socket), accepting);
    co_await testing::send_and_shut_down(peer, "welcome\n");
    co_await testing::drain(peer);
  };

  constexpr std::chrono::duration<double> lifetime = 5s;
  const auto expired_by = std::chrono::system_clock::now() + lifetime + 1s;
  const std::string command = openssl("s_client", root.issue("alice", "DNS:alice", {-1, lifetime / 24h}));
  const auto visit = [&](const char* version, const char* sessions) {
    const std::string options = fmt::format(fmt::runtime(sessions), folder / version);
    const std::string address = listener.local_endpoint().to_string();
    return gyre::run(gyre::when_all(
        testing::run_shell(fmt::format("{} -connect {} -ign_eof {} {}", command, address, version, options)),
        testing::failure_of(admit())));
  };

  const std::array versions{"-tls1_2", "-tls1_3"};
  for (const char* version : versions) {
    CHECK(contains(std::get<0>(visit(version, "-sess_out {}")).output, "welcome"));
    CHECK(contains(std::get<0>(visit(version, "-sess_in {0} -sess_out {0}")).output, "Reused, TLS"));
  }
  std::this_thread::sleep_until(expired_by);
  for (const char* version : versions) {
    CHECK(std::get<1>(visit(version, "-sess_in {}")) == tls_errc::certificate_expired);
  }
}
