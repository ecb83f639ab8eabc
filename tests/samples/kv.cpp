// gyre-kv, run as a program, with Redis's own clients and beside its server.

#include "support/child_process.hpp"
#include "support/echo.hpp"
#include "support/support.hpp"

#include <fmt/core.h>

#include <csignal>

using namespace testing;
using namespace std::string_literals;

namespace {

using words = std::vector<std::string>;

constexpr std::size_t mebibyte = std::size_t{1} << 20;

std::string encoded(const words& command) {
  std::string text = fmt::format("*{}\r\n", command.size());
  for (const std::string& word : command) text += fmt::format("${}\r\n{}\r\n", word.size(), word);
  return text;
}

std::string repeated(std::string_view text, std::size_t count) {
  std::string all;
  for (; count > 0; --count) all += text;
  return all;
}

gyre::task<std::string> read_to_end(gyre::tcp_stream& server) {
  gyre::buffered_reader input(server);
  co_return std::string(co_await input.read_to_end(256 * mebibyte));
}

/// Sends all of `requests` before it reads, as simple clients do. Gives all that comes until the server hangs up.
gyre::task<std::string> converse(gyre::endpoint address, std::string_view requests, bool half_close) {
  auto server = co_await gyre::tcp_stream::connect(address);
  co_await server.write_all(requests);
  if (half_close) co_await server.shutdown_write();
  co_return co_await read_to_end(server);
}

std::string replies_to(gyre::endpoint address, std::string_view requests, bool half_close = true) {
  return gyre::run(gyre::with_timeout(120s, converse(address, requests, half_close)));
}

struct kv_server {
  explicit kv_server(const std::string& loops = "3")
      : process({sample("gyre-kv"), "--listen", "127.0.0.1:0", "--loops", loops}),
        address(process.listening_address()) {}

  [[nodiscard]] std::string ask(std::string_view requests) const { return replies_to(address, requests); }
  [[nodiscard]] gyre::tcp_stream connect() const { return gyre::run(gyre::tcp_stream::connect(address)); }

  [[nodiscard]] std::string output_of(words client) const {
    client.insert(client.begin() + 1, {"-h", "127.0.0.1", "-p", std::to_string(address.port())});
    const auto ending = child_process(client).finish();
    CHECK_MESSAGE(ending.status == 0, ending.output);
    return ending.output;
  }

  void expect_clean_exit() {
    const auto ending = process.finish();
    CHECK(ending.status == 0);
    CHECK(ending.output == "");
  }

  void stop() {
    process.signal(SIGTERM);
    expect_clean_exit();
  }

  child_process process;
  gyre::endpoint address;
};

/// Commands, right and wrong, whose replies do not depend on when they run.
class command_source {
 public:
  explicit command_source(std::uint64_t seed) : dice_(seed) {}

  std::string next() {
    words command = well_formed();
    if (command[0] == "TTL") return time_to_live(command[1]);
    if (dice_.one_in(25) && command.size() > 1) command.pop_back();
    if (dice_.one_in(25)) command.emplace_back("extra");
    for (char& letter : command[0]) {
      if (dice_.one_in(3)) letter = static_cast<char>(std::tolower(letter));
    }
    return dice_.one_in(5) ? typed(command) : encoded(command);
  }

 private:
  std::string pick(const words& choices) { return choices[dice_.below(choices.size())]; }
  std::string key() { return dice_.one_in(20) ? pick({"", "a\0b"s, "k\r\n"}) : fmt::format("k{}", dice_.below(24)); }

  std::string value() {
    if (dice_.one_in(2)) return std::to_string(static_cast<int>(dice_.below(200)) - 100);
    if (dice_.one_in(2)) {
      return pick({"9223372036854775807", "9223372036854775808", "-9223372036854775808", "007", "+1", "-0", " 1", ""});
    }
    std::string bytes(dice_.below(dice_.one_in(30) ? 9000 : 30), ' ');
    for (char& byte : bytes) byte = static_cast<char>(dice_.next());
    return bytes;
  }

  std::string lifetime() { return pick({"9000000", "50000000", "9000000", "0", "-5", "x", "9223372036854775807"}); }

  /// The seconds that are left depend on the time, so the key is given no lifetime, or none is asked for.
  std::string time_to_live(const std::string& name) {
    return encoded(dice_.one_in(2) ? words{"DEL", name} : words{"SET", name, "1"}) + encoded({"TTL", name});
  }

  words with_keys(const char* name, bool with_values) {
    words command{name};
    for (auto count = 1 + dice_.below(6); count > 0; --count) {
      command.push_back(key());
      if (with_values) command.push_back(value());
    }
    return command;
  }

  words set() {
    words command{"SET", key(), value()};
    for (auto count = dice_.below(4); count > 0; --count) {
      command.push_back(pick({"NX", "xx", "EX", "px"}));
      if (command.back() == "EX" || command.back() == "px") command.push_back(lifetime());
    }
    return command;
  }

  words well_formed() {
    if (dice_.one_in(300)) return {"FLUSHALL", pick({"SYNC", "async", "later"})};
    switch (dice_.below(16)) {
      case 0: return {"PING", value()};
      case 1: return {"ECHO", value()};
      case 2: return with_keys("DEL", false);
      case 3: return with_keys("EXISTS", false);
      case 4: return with_keys("MGET", false);
      case 5: return with_keys("MSET", true);
      case 6: return {"INCR", key()};
      case 7: return {"INCRBY", key(), value()};
      case 8: return {"EXPIRE", key(), lifetime()};
      case 9: return {"TTL", key()};
      case 10: return {"DBSIZE"};
      case 11: return {"NO\r\nSUCH", value(), key(), value()};
      case 12:
      case 13: return {"GET", key()};
      default: return set();
    }
  }

  std::string typed(const words& command) {
    std::string line;
    for (const std::string& word : command) line += quoted(word) + pick({" ", "  ", " \t"});
    return line + pick({"\r\n", "\n", "\r\n\r\n"});
  }

  std::string quoted(const std::string& word) {
    const auto plain = [](unsigned char byte) { return std::isalnum(byte) != 0; };
    if (!word.empty() && std::ranges::all_of(word, plain)) return dice_.one_in(3) ? "'" + word + "'" : word;
    std::string text = "\"";
    for (const char byte : word) {
      text += byte == '\n' ? "\\n" : fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    }
    return text + '"';
  }

  dice dice_;
};

/// Counts up until the server hangs up, which must be between two replies.
gyre::task<> count_until_closed(gyre::endpoint address, std::string key, std::atomic<int>& busy) {
  constexpr std::size_t depth = 16;
  const std::string requests = repeated(encoded({"INCR", key}), depth);
  auto server = co_await gyre::tcp_stream::connect(address);
  gyre::buffered_reader input(server, {.require_delimiter = true});
  for (std::size_t answered = 0;; ++answered) {
    if (answered == 10 * depth) ++busy;
    if (answered % depth == 0) co_await server.write_all(requests);
    const auto line = co_await gyre::as_result(input.read_line());
    if (!line || !*line) {
      CHECK(answered % depth == 0);
      CHECK(input.buffered().empty());
      co_return;
    }
    if (**line != fmt::format(":{}", answered + 1)) FAIL("reply ", answered + 1, " is ", **line);
  }
}

}  // namespace

TEST_CASE("gyre-kv gives the same replies as redis-server to a random stream of commands") {
  if (!have_program("redis-server")) return;
  const gyre::endpoint redis_address = gyre::tcp_listener::bind("127.0.0.1:0").local_endpoint();
  child_process redis({"redis-server", "--bind", "127.0.0.1", "--port", std::to_string(redis_address.port()), "--save",
                       "", "--appendonly", "no", "--dbfilename", "gyre-never-written.rdb"});
  std::string line = redis.read_line();
  while (!line.empty() && !contains(line, "Ready to accept connections")) line = redis.read_line();
  REQUIRE_FALSE(line.empty());

  for (const std::uint64_t loops : {1U, 3U}) {
    command_source source(loops);
    std::string requests = "FLUSHALL\r\n";
    for (int count = 0; count < 10'000; ++count) requests += source.next();
    requests += "QUIT\r\n";

    kv_server server(std::to_string(loops));
    const std::string ours = replies_to(server.address, requests, false);
    const std::string theirs = replies_to(redis_address, requests, false);
    const auto same = static_cast<std::size_t>(std::ranges::mismatch(ours, theirs).in1 - ours.begin());
    const std::size_t from = same - std::min<std::size_t>(same, 80);
    CHECK(ours.substr(from, 200) == theirs.substr(from, 200));
    CHECK(ours.size() > 100'000);
    server.stop();
  }
}

TEST_CASE("redis-cli and redis-benchmark work with gyre-kv, and no increment is lost across loops") {
  if (!have_program("redis-cli") || !have_program("redis-benchmark")) return;
  kv_server server;
  CHECK(server.output_of({"redis-cli", "set", "greeting", "hello there"}) == "OK\n");
  CHECK(server.output_of({"redis-cli", "--no-raw", "mget", "greeting", "none"}) == "1) \"hello there\"\n2) (nil)\n");

  const std::string report =
      server.output_of({"redis-benchmark", "-t", "ping,set,get,incr,mset", "-n", "4000", "-c", "20", "--csv"});
  CHECK(contains(report, "\"PING_INLINE\""));
  CHECK(contains(report, "\"MSET (10 keys)\""));
  CHECK(server.output_of({"redis-cli", "get", "counter:__rand_int__"}) == "4000\n");
  CHECK(contains(server.output_of({"redis-benchmark", "-t", "set,get", "-n", "20000", "-P", "32", "-r", "50", "--csv"}),
                 "\"GET\""));
  CHECK(server.ask("DBSIZE\n") == ":53\r\n");
  server.stop();
}

TEST_CASE("gyre-kv keeps values of every short length, the empty one too") {
  kv_server server;
  std::string requests;
  std::string replies;
  for (std::size_t size = 0; size < 40; ++size) {
    const std::string value(size, 'v');
    requests += fmt::format("SET key \"{}\"\nGET key\nEXISTS key\n", value);
    replies += fmt::format("+OK\r\n${}\r\n{}\r\n:1\r\n", size, value);
  }
  CHECK(server.ask(requests) == replies);
  server.stop();
}

TEST_CASE("gyre-kv's keys expire without being asked for, and a key that is set again keeps no old timer") {
  kv_server server;
  CHECK(server.ask("SET a 1 EX 1000\nINCR a\nTTL a\nEXPIRE a 500\nTTL a\nSET a 1\nTTL a\nDEL a\nTTL a\n") ==
        "+OK\r\n:2\r\n:1000\r\n:1\r\n:500\r\n+OK\r\n:-1\r\n:1\r\n:-2\r\n");

  std::string requests = "SET set 1 PX 40\nSET set 2\nSET gone 1 PX 40\nDEL gone\nSET gone 3\nSET kept 4 EX 1000\n";
  for (int index = 0; index < 100; ++index) requests += fmt::format("SET brief{} 1 PX 80\n", index);
  CHECK_FALSE(contains(server.ask(requests), "-ERR"));
  CHECK(eventually([&] { return server.ask("DBSIZE\n") == ":3\r\n"; }));
  CHECK(server.ask("MGET set gone kept brief7\n") == "*4\r\n$1\r\n2\r\n$1\r\n3\r\n$1\r\n4\r\n$-1\r\n");
  server.stop();
}

TEST_CASE("gyre-kv answers what came before bad input, says what is wrong, and hangs up") {
  kv_server server;
  const auto refuses = [&](const std::string& input, const std::string& why) {
    const std::string replies = replies_to(server.address, "PING\r\n" + input, false);
    CHECK_MESSAGE(replies.starts_with("+PONG\r\n-ERR " + why), replies);
    CHECK(std::ranges::count(replies, '\n') == 2);
  };
  refuses("*1\r\n$33554433\r\n", "Protocol error: invalid bulk length; it must be a number up to 33554432");
  refuses("*1\r\n$-1\r\n", "Protocol error: invalid bulk length");
  refuses("*1048577\r\n", "Protocol error: invalid multibulk length; it must be a number up to 1048576");
  refuses("*" + std::string(40, '1'), "Protocol error: invalid multibulk length");
  refuses("*1\r\n\n", "Protocol error: expected '$', got ' '");
  refuses("*1\r\n$1\r\nabc", "Protocol error: expected CRLF");
  refuses("GET \"open\r\nPING\r\n", "Protocol error: unbalanced quotes");
  refuses(std::string(mebibyte, 'x'), "Protocol error: too big inline request");
  refuses("*2\r\n$33554432\r\n" + std::string(32 * mebibyte, 'x') + "\r\n$33554432\r\n",
          "Protocol error: too big request");
  refuses("POST / HTTP/1.1\r\n\r\nSET a 1\r\n", "unknown command 'POST'");
  CHECK(replies_to(server.address, "quit\r\nSET a 1\r\n", false) == "+OK\r\n");
  CHECK(server.ask("EXISTS a\n") == ":0\r\n");
  server.stop();
}

TEST_CASE("gyre-kv serves a client that sends more than the sockets hold before it reads") {
  kv_server server;
  const std::string text(4000, 't');
  const bool whole = server.ask(repeated(encoded({"ECHO", text}), 8000)) == repeated("$4000\r\n" + text + "\r\n", 8000);
  CHECK(whole);
  server.stop();
}

TEST_CASE("gyre-kv takes no memory for lengths that are only announced, or for replies that are not read") {
  kv_server server("1");
  CHECK(server.ask(encoded({"SET", "large", std::string(mebibyte, 'v')})) == "+OK\r\n");
  const std::size_t before = status_field("VmHWM", server.process.pid());
  std::vector<gyre::tcp_stream> clients;
  for (const std::string& input : {"*1048576\r\n$33554432\r\n"s, repeated("GET large\n", 2000)}) {
    gyre::run(clients.emplace_back(server.connect()).write_all(input));
  }
  CHECK(gyre::run(read_up_to(clients.back(), 10)) == "$1048576\r\n");
  CHECK(server.ask("PING\n") == "+PONG\r\n");
  if (!sanitized) CHECK(status_field("VmHWM", server.process.pid()) - before < 8 * 1024);
  clients.clear();
  server.stop();
}

TEST_CASE("on SIGTERM gyre-kv closes idle connections, and finishes the commands in flight") {
  kv_server server;
  auto idle = server.connect();
  auto halfway = server.connect();
  gyre::run(idle.write_all("PING\n"));
  gyre::run(halfway.write_all("PING\n*7\r\n$4\r\nMSET\r\n$1\r\na"));
  CHECK(gyre::run(read_up_to(idle, 7)) == "+PONG\r\n");
  CHECK(gyre::run(read_up_to(halfway, 7)) == "+PONG\r\n");

  std::atomic<int> busy = 0;
  gyre::event_loop clients;
  std::vector<gyre::future<>> load;
  while (load.size() < 8)
    load.push_back(clients.spawn(count_until_closed(server.address, std::to_string(load.size()), busy)));
  REQUIRE(eventually([&] { return busy == 8; }));

  // The drain's timeout would end all connections together, so the one that outlives the others shows that it was not.
  server.process.signal(SIGTERM);
  CHECK(gyre::run(read_to_end(idle)) == "");
  for (auto& each : load) each.get();
  gyre::run(halfway.write_all("\r\n" + repeated("$1\r\nb\r\n", 2) + repeated("$1\r\nc\r\n", 3)));
  CHECK(gyre::run(read_to_end(halfway)) == "+OK\r\n");
  halfway.close();
  server.expect_clean_exit();
}
