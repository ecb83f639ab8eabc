// gyre-proxy and gyre-chat, run as programs.

#include "support/child_process.hpp"
#include "support/echo.hpp"
#include "support/support.hpp"

#include <fmt/core.h>

#include <array>
#include <csignal>

using namespace testing;

namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20;

struct running_sample {
  running_sample(const std::string& name, std::vector<std::string> options)
      : process(command(name, std::move(options))), address(process.listening_address()) {}

  static std::vector<std::string> command(const std::string& name, std::vector<std::string> options) {
    options.insert(options.begin(), {sample(name), "--listen", "127.0.0.1:0", "--loops", "2"});
    return options;
  }

  /// Stops it, unless a signal has already, and gives what it logged.
  std::string stop(bool signalled = false) {
    if (!signalled) process.signal(SIGTERM);
    const auto ending = process.finish();
    CHECK(ending.status == 0);
    return ending.output;
  }

  /// Pipes `text` to it through socat, and gives what comes back.
  [[nodiscard]] std::string socat(const std::string& text) const {
    const auto ending =
        child_process({"sh", "-c", R"(printf %s "$0" | socat -t 30 - "TCP:$1")", text, address.to_string()}).finish();
    CHECK(ending.status == 0);
    return ending.output;
  }

  child_process process;
  gyre::endpoint address;
};

/// The two far ends of one connection through the proxy.
struct tunnel {
  gyre::tcp_stream client;
  gyre::tcp_stream server;
};

struct proxied_listener {
  explicit proxied_listener(const std::string& idle_timeout = "300")
      : proxy("gyre-proxy", {"--to", listener.local_endpoint().to_string(), "--idle-timeout", idle_timeout}) {}

  tunnel open() { return {gyre::run(gyre::tcp_stream::connect(proxy.address)), gyre::run(listener.accept())}; }

  gyre::tcp_listener listener = gyre::tcp_listener::bind("127.0.0.1:0");
  running_sample proxy;
};

gyre::task<std::string> rest_of(gyre::tcp_stream& source) {
  gyre::buffered_reader input(source);
  co_return std::string(co_await gyre::with_timeout(60s, input.read_to_end(256 * mebibyte)));
}

/// Random bytes. Their count is a prime, so a buffer that is lost or sent twice shifts all that follows.
const std::string& pattern() {
  static const std::string bytes = [] {
    std::string made(1'000'003, ' ');
    dice source(1);
    for (char& byte : made) byte = static_cast<char>(source.next());
    return made;
  }();
  return bytes;
}

std::string_view pattern_from(std::size_t offset, std::size_t most) {
  return std::string_view(pattern()).substr(offset % pattern().size(), most);
}

gyre::task<> send_pattern(gyre::tcp_stream& sink, std::size_t sent, std::size_t total) {
  while (sent < total) sent += co_await sink.write_some(pattern_from(sent, total - sent));
  co_await sink.shutdown_write();
}

/// Gives the count of bytes that came before the end, or before a wrong one.
gyre::task<std::size_t> receive_pattern(gyre::tcp_stream& source) {
  std::string buffer(mebibyte, ' ');
  for (std::size_t received = 0;;) {
    const std::string_view expected = pattern_from(received, buffer.size());
    const std::size_t size = co_await source.read_some(std::span(buffer).first(expected.size()));
    if (size == 0 || !expected.starts_with(std::string_view(buffer).substr(0, size))) co_return received;
    received += size;
  }
}

/// Gives the count of bytes that were taken before writing stalled.
gyre::task<std::size_t> send_until_stalled(gyre::tcp_stream& sink, std::size_t most) {
  std::size_t sent = 0;
  while (sent < most) {
    const auto size = co_await gyre::as_result(gyre::with_timeout(200ms, sink.write_some(pattern_from(sent, most))));
    if (!size) break;
    sent += *size;
  }
  co_return sent;
}

gyre::task<> trickle(gyre::tcp_stream& from, gyre::tcp_stream& to, std::chrono::milliseconds time) {
  for (const auto end = gyre::loop_clock::now() + time; gyre::loop_clock::now() < end;) {
    co_await from.write_some("x");  // Unlike `write_all`, it can be cancelled without spoiling the stream.
    const std::string received = co_await read_up_to(to, 1);
    REQUIRE(received == "x");
    co_await gyre::sleep_for(50ms);
  }
}

void expect(gyre::tcp_stream& source, std::string_view text) {
  REQUIRE(gyre::run(gyre::with_timeout(60s, read_up_to(source, text.size()))) == text);
}

/// Clients that have all joined, and have read all that was said.
std::vector<gyre::tcp_stream> join(const running_sample& chat, std::size_t count) {
  std::vector<gyre::tcp_stream> members;
  members.push_back(gyre::run(gyre::tcp_stream::connect(chat.address)));
  // Nothing tells the first that it has joined, so others knock until it hears one.
  std::array<char, 1> heard{};
  for (bool joined = false; !joined;) {
    auto visitor = gyre::run(gyre::tcp_stream::connect(chat.address));
    gyre::run(visitor.write_all("\n"));
    gyre::run(visitor.shutdown_write());
    gyre::run(rest_of(visitor));
    joined = gyre::run(gyre::as_result(gyre::with_timeout(5s, members[0].read_some(heard)))).has_value();
  }
  while (members.size() < count) {
    auto newcomer = gyre::run(gyre::tcp_stream::connect(chat.address));
    gyre::run(newcomer.write_all("hello\n"));
    for (auto& each : members) expect(each, "hello\n");
    members.push_back(std::move(newcomer));
  }
  return members;
}

constexpr int lines_each = 2000;

gyre::task<> say_numbers(gyre::tcp_stream& self, std::size_t name) {
  for (int number = 0; number < lines_each; ++number) {
    const std::string line = fmt::format("{} {}\n", name, number);
    const std::string_view whole = line;
    co_await self.write_all(whole.substr(0, 1));
    co_await self.write_all(whole.substr(1));
  }
}

gyre::task<> hear_numbers(gyre::tcp_stream& self, std::size_t name, std::size_t speakers) {
  gyre::buffered_reader input(self);
  std::vector<int> heard(speakers);
  for (std::size_t left = (speakers - 1) * lines_each; left > 0; --left) {
    const std::string_view line = (co_await input.read_line()).value();
    const auto speaker = static_cast<std::size_t>(line.at(0) - '0');
    if (speaker == name || line != fmt::format("{} {}", speaker, heard.at(speaker)++)) FAIL(name, " heard ", line);
  }
}

}  // namespace

TEST_CASE("socat talks through gyre-proxy to a server that is given by name") {
  if (!have_program("socat")) return;
  gyre::event_loop loop;
  running_sample proxy("gyre-proxy", {"--to", fmt::format("localhost:{}", start_echo_server(loop).port())});
  CHECK(proxy.socat("there and back\n") == "there and back\n");
  CHECK(proxy.stop() == "");
}

TEST_CASE("1 GiB arrives intact through gyre-proxy in flat memory, after a stall and beside traffic the other way") {
  constexpr std::size_t total = 1024 * mebibyte;
  constexpr std::size_t total_back = 32 * mebibyte;
  proxied_listener far;
  tunnel ends = far.open();
  const std::size_t before = status_field("VmHWM", far.proxy.process.pid());

  const std::size_t sent = gyre::run(send_until_stalled(ends.client, total));
  CHECK(sent < total / 8);
  const auto counts =
      gyre::run(gyre::when_all(receive_pattern(ends.server), receive_pattern(ends.client),
                               send_pattern(ends.client, sent, total), send_pattern(ends.server, 0, total_back)));
  CHECK(std::get<0>(counts) == total);
  CHECK(std::get<1>(counts) == total_back);
  if (!sanitized) CHECK(status_field("VmHWM", far.proxy.process.pid()) - before < 4 * 1024);
  CHECK(far.proxy.stop() == "");
}

TEST_CASE("gyre-proxy passes on a half-close from either side, and a reset") {
  proxied_listener far;
  for (const bool from_server : {false, true}) {
    tunnel ends = far.open();
    if (from_server) std::swap(ends.client, ends.server);
    gyre::run(ends.client.write_all("question"));
    gyre::run(ends.client.shutdown_write());
    CHECK(gyre::run(rest_of(ends.server)) == "question");
    gyre::run(ends.server.write_all("answer"));
    ends.server.close();
    CHECK(gyre::run(rest_of(ends.client)) == "answer");

    ends = far.open();
    if (from_server) std::swap(ends.client, ends.server);
    gyre::run(trickle(ends.server, ends.client, 1ms));
    ends.client.abort();
    CHECK(gyre::run(gyre::as_result(rest_of(ends.server))).error() == std::errc::connection_reset);
  }
  CHECK(far.proxy.stop() == "");
}

TEST_CASE("gyre-proxy's idle deadline closes a silent connection, and spares a one-way download") {
  proxied_listener far("1");
  tunnel download = far.open();
  tunnel silent = far.open();
  gyre::run(gyre::when_any(trickle(download.server, download.client, 60s), rest_of(silent.client)));
  CHECK(gyre::run(rest_of(silent.server)) == "");
  gyre::run(download.server.write_all("still open"));
  download.server.close();
  CHECK(gyre::run(rest_of(download.client)).ends_with("still open"));
  CHECK(far.proxy.stop() == "");
}

TEST_CASE("gyre-proxy ends a stalled transfer with a reset, not with what looks like its end") {
  proxied_listener far("1");
  tunnel download = far.open();
  gyre::run(send_until_stalled(download.server, 1024 * mebibyte));
  CHECK(gyre::run(gyre::as_result(rest_of(download.server))).error() == std::errc::connection_reset);
  CHECK(gyre::run(gyre::as_result(rest_of(download.client))).error() == std::errc::connection_reset);
}

TEST_CASE("on SIGTERM gyre-proxy closes an idle connection, and lets a transfer finish") {
  proxied_listener far;
  tunnel download = far.open();
  tunnel idle = far.open();
  far.proxy.process.signal(SIGTERM);
  gyre::run(gyre::when_any(trickle(download.server, download.client, 60s), rest_of(idle.client)));
  gyre::run(download.server.write_all("the end"));
  download.server.close();
  CHECK(gyre::run(rest_of(download.client)).ends_with("the end"));
  download.client.close();
  CHECK(far.proxy.stop(true) == "");
}

TEST_CASE("on SIGTERM gyre-proxy waits for a reply that takes its time") {
  proxied_listener far;
  tunnel slow = far.open();
  gyre::run(trickle(slow.client, slow.server, 1ms));
  far.proxy.process.signal(SIGTERM);
  std::this_thread::sleep_for(2500ms);
  gyre::run(slow.server.write_all("the answer"));
  slow.server.close();
  CHECK(gyre::run(rest_of(slow.client)) == "the answer");
  slow.client.close();
  CHECK(far.proxy.stop(true) == "");
}

TEST_CASE("gyre-proxy explains a target that is missing, malformed or down") {
  const auto missing = child_process(running_sample::command("gyre-proxy", {})).finish();
  CHECK(missing.status == 2);
  CHECK(contains(missing.output, "--to is missing"));
  const auto malformed = child_process(running_sample::command("gyre-proxy", {"--to", "localhost"})).finish();
  CHECK(malformed.status == 2);
  CHECK(contains(malformed.output, "the port is missing"));

  proxied_listener far;
  far.listener.close();
  auto client = gyre::run(gyre::tcp_stream::connect(far.proxy.address));
  CHECK(gyre::run(rest_of(client)) == "");
  CHECK(contains(far.proxy.stop(), "Connection refused"));
}

TEST_CASE("gyre-chat gives every other client each line whole, and in its speaker's order") {
  running_sample chat("gyre-chat", {});
  auto members = join(chat, 4);
  std::vector<gyre::task<>> talks;
  for (std::size_t name = 0; name < members.size(); ++name) {
    talks.push_back(say_numbers(members[name], name));
    talks.push_back(hear_numbers(members[name], name, members.size()));
  }
  gyre::run(gyre::with_timeout(60s, gyre::when_all(std::move(talks))));

  gyre::run(members[0].write_all("last words\r\n"));
  expect(members[1], "last words\n");
  chat.process.signal(SIGTERM);
  CHECK(gyre::run(rest_of(members[0])) == "");
  CHECK(gyre::run(rest_of(members[2])) == "last words\n");
  CHECK(chat.stop(true) == "");
}

TEST_CASE("socat speaks in gyre-chat, and a line over the limit ends only its own connection") {
  if (!have_program("socat")) return;
  running_sample chat("gyre-chat", {});
  auto members = join(chat, 2);
  gyre::run(members[1].write_all(std::string(4097, 'x') + '\n'));
  CHECK(gyre::run(gyre::as_result(rest_of(members[1]))).error() != std::errc::timed_out);
  CHECK(chat.socat("one\r\ntwo, cut off") == "");
  CHECK(chat.socat("three\n") == "");
  expect(members[0], "one\nthree\n");
  CHECK(contains(chat.stop(), "at most 4096 bytes"));
}

TEST_CASE("gyre-chat drops a client that stops reading, and the others lose nothing") {
  running_sample chat("gyre-chat", {});
  auto members = join(chat, 3);
  std::string lines;
  while (lines.size() < mebibyte) lines += fmt::format("{:0>999}\n", lines.size());
  constexpr std::size_t rounds = 48;
  for (std::size_t round = 0; round < rounds; ++round) {
    const auto heard = gyre::run(
        gyre::with_timeout(60s, gyre::when_all(read_up_to(members[1], lines.size()), members[0].write_all(lines))));
    const bool whole = std::get<0>(heard) == lines;
    REQUIRE(whole);
  }
  CHECK(gyre::run(rest_of(members[2])).size() < rounds * lines.size());
  CHECK(chat.stop() == "");
}
