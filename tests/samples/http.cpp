#include "io/io_support.hpp"
#include "support/child_process.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <csignal>
#include <filesystem>

namespace {

using gyre::task;
using gyre::tcp_stream;
using testing::child_process;
using testing::contains;
using testing::have_program;
using words = std::vector<std::string>;

constexpr std::string_view get_root = "GET / HTTP/1.1\r\nHost: test\r\n\r\n";
constexpr std::string_view post_echo = "POST /echo HTTP/1.1\r\nHost: test\r\n";

words operator+(words front, const words& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

std::size_t count_of(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (auto at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

std::string output_of(const words& command) {
  const child_process::ending ending = child_process(command).finish();
  CHECK_MESSAGE(ending.status == 0, ending.output.substr(0, 1000));
  return ending.output;
}

std::string curl(const words& arguments) { return output_of(words{"curl", "-q", "-sS", "--noproxy", "*"} + arguments); }

auto read_to_end(tcp_stream& peer) { return gyre::with_timeout(30s, testing::drain(peer)); }

task<std::string> read_through(tcp_stream& peer, std::string_view ending) {
  gyre::buffered_reader reader(peer);
  const auto text = co_await gyre::with_timeout(30s, reader.read_until(ending));
  co_return std::string(text.value_or("(the end)"));
}

struct server {
  explicit server(const words& options = {})
      : process(words{testing::sample("gyre-http"), "--listen", "127.0.0.1:0", "--loops", "2"} + options),
        address(process.listening_address()) {}
  server(server&&) = delete;

  /// Whatever a test has done, the server has logged nothing and ends well.
  ~server() {
    if (!signalled) process.signal(SIGTERM);
    const child_process::ending ending = process.finish();
    CHECK(ending.status == 0);
    CHECK(ending.output == "");
  }

  void terminate() {
    process.signal(SIGTERM);
    signalled = true;
  }

  [[nodiscard]] std::string url(std::string_view path, std::string_view scheme = "http") const {
    return fmt::format("{}://{}{}", scheme, address.to_string(), path);
  }

  [[nodiscard]] task<tcp_stream> send(std::string text) const {
    tcp_stream peer = co_await tcp_stream::connect(address);
    co_await peer.write_all(text);
    co_return peer;
  }

  /// Sends `text` and the end of the stream, and gives all that comes back.
  [[nodiscard]] std::string exchange(const std::string& text) const {
    return testing::in_task([&]() -> task<std::string> {
      tcp_stream peer = co_await send(text);
      co_await peer.shutdown_write();
      co_return co_await read_to_end(peer);
    });
  }

  [[nodiscard]] std::string status_of(const std::string& text) const { return exchange(text).substr(9, 3); }

  child_process process;
  gyre::endpoint address;
  bool signalled = false;
};

}  // namespace

TEST_CASE("gyre-http answers curl") {
  if (!have_program("curl")) return;
  const server http;
  CHECK(curl({http.url("/"), http.url("/?a=b"), "-w", " %{num_connects};"}) == "Hello, World! 1;Hello, World! 0;");
  CHECK(curl({"--http1.0", http.url("/")}) == "Hello, World!");
  CHECK(curl({"--http2", "-d", "upgrade declined", http.url("/echo")}) == "upgrade declined");
  CHECK(contains(curl({"-I", http.url("/")}), "Content-Length: 13\r\n"));
  CHECK(contains(curl({"-i", http.url("/echo")}), "Allow: POST\r\n"));
  CHECK(curl({http.url("/files/x")}) == "Not Found\n");
  CHECK(contains(curl({http.url("/metrics")}), "# TYPE gyre_"));

  const testing::scratch_directory folder;
  const std::string body = testing::noise(3'000'000);
  const words upload{"--data-binary", "@" + folder.write("body", body), http.url("/echo")};
  CHECK((curl(upload) == body));
  CHECK((curl(upload + words{"-H", "Transfer-Encoding: chunked"}) == body));
  CHECK(curl(upload + words{"-i", "-H", "Expect: 100-continue"})
            .starts_with("HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200"));
}

TEST_CASE("gyre-http answers a pipeline in order, however it is cut up") {
  const server http;
  const std::string requests = fmt::format(
      "{0}Content-Length: 5\r\n\r\nfirstHEAD / HTTP/1.1\r\nhOsT: test\r\n\r\n"
      "{0}Transfer-Encoding: chunked\r\n\r\n3;note=x\r\nsec\r\n3\r\nond\r\n0\r\nHost: trailer\r\n\r\n"
      "GET http://test/ HTTP/1.0\r\nConnection: keep-alive\r\n\r\n"
      "GET /last HTTP/1.1\r\nHost: test\r\nConnection: close\r\n\r\n{1}",
      post_echo, get_root);
  const std::string by_byte = testing::in_task([&]() -> task<std::string> {
    tcp_stream peer = co_await http.send("");
    for (const char& each : requests) {
      co_await peer.write_all(std::string_view(&each, 1));
      co_await gyre::sleep_for(100us);
    }
    co_return co_await read_to_end(peer);
  });
  for (const std::string& replies : {http.exchange(requests), by_byte}) {
    INFO(replies);
    CHECK(count_of(replies, "HTTP/1.1 ") == 5);
    CHECK(replies.find("\r\n\r\nfirstHTTP") < replies.find("13\r\n\r\nHTTP"));
    CHECK(replies.find("13\r\n\r\nHTTP") < replies.find("\r\n\r\nsecondHTTP"));
    CHECK(contains(replies, "Connection: keep-alive\r\n\r\nHello, World!HTTP/1.1 404"));
    CHECK(replies.ends_with("Connection: close\r\n\r\nNot Found\n"));
  }
}

TEST_CASE("gyre-http refuses what is malformed or too large") {
  const server http({"--max-body", "1000"});
  const std::string post(post_echo);
  const std::string chunked = post + "Transfer-Encoding: chunked\r\n\r\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"400", "nonsense\r\n\r\n"},
      {"400", "GET / HTTP/1.1\r\n\r\n"},
      {"400", "GET / RTSP/1.0\r\nHost: test\r\n\r\n"},
      {"400", "SOURCE / ICE/1.0\r\nHost: test\r\n\r\n"},
      {"400", post + "Host: second\r\n\r\n"},
      {"400", post + "Bad Name: x\r\n\r\n"},
      {"400", post + "Content-Length: -1\r\n\r\n"},
      {"400", post + "Content-Length: 1\r\nContent-Length: 2\r\n\r\nab"},
      {"400", post + "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n"},
      {"400", post + "Content-Length: 10\r\n\r\nshort"},
      {"400", chunked + "xyz\r\n"},
      {"400", chunked + "0\r\nConnection: close\r\n\r\n"},
      {"400", "POST /echo HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n"},
      {"400", post + "Transfer-Encoding:\r\nContent-Length: 1\r\n\r\na"},
      {"400", "\r\n\r\n"},
      {"400", "GET / HTTP/1.1\r\nHost: a b\r\n\r\n"},
      {"400", "GET / HTTP/1.1\r\nHost: user@test/\r\n\r\n"},
      {"400", "GET / HTTP/1.1\r\nHost: test:port\r\n\r\n"},
      {"200", "GET / HTTP/1.1\r\nHost: [::1]:80 \r\n\r\n"},
      {"400", "GET / HTTP/1.1\r\nHost: test\r\n: nameless\r\n\r\n"},
      {"400", post + "Transfer-Encoding: gzip\r\n\r\n"},
      {"501", "BREW / HTTP/1.1\r\nHost: test\r\n\r\n"},
      {"501", "get / HTTP/1.1\r\nHost: test\r\n\r\n"},
      {"501", post + "Transfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n"},
      {"413", chunked + "1;x=" + std::string(900'000, 'x') + "\r\na\r\n0\r\n\r\n"},
      {"200", post + "Content-Length: 1000\r\n\r\n" + std::string(1000, 'x')},
      {"413", post + "Content-Length: 1001\r\nExpect: 100-continue\r\n\r\n"},
      {"413", post + "Content-Length: 900000\r\n\r\n" + std::string(900'000, 'x')},
      {"413", chunked + "3e9\r\n" + std::string(1001, 'x') + "\r\n0\r\n\r\n"},
      {"417", post + "Expect: miracles\r\n\r\n"},
      {"200", post + "Long: " + std::string(16'000, 'x') + "\r\n\r\n"},
      {"431", post + "Long: " + std::string(17'000, 'x') + "\r\n\r\n"},
      {"431", chunked + "0\r\nLong: " + std::string(17'000, 'x') + "\r\n\r\n"},
      {"414", "GET /" + std::string(100'000, 'x')},
      {"505", "GET / HTTP/2.0\r\nHost: test\r\n\r\n"},
  };
  for (const auto& each : cases) CHECK_MESSAGE(http.status_of(each.second) == each.first, each.second.substr(0, 120));
}

TEST_CASE("gyre-http serves the files in its root, and none outside") {
  const testing::scratch_directory folder;
  const std::string large = testing::noise(3'000'000);
  const std::string secret = folder.write("secret", "secret");
  folder.write("root/large", large);
  folder.write("root/empty", "");
  folder.write("root/a b/index.html", "<p>page");
  std::filesystem::create_symlink("a b/index.html", folder / "root/inside");
  std::filesystem::create_symlink("../secret", folder / "root/relative");
  std::filesystem::create_symlink(secret, folder / "root/absolute");
  std::filesystem::create_directory_symlink("..", folder / "root/up");
  REQUIRE(mkfifo((folder / "root/fifo").c_str(), 0600) == 0);
  const server http({"--root", folder / "root"});
  const auto get = [](const std::string& name) { return "GET /files/" + name + " HTTP/1.1\r\nHost: test\r\n\r\n"; };

  CHECK(http.exchange(get("large")).ends_with("\r\n\r\n" + large));
  CHECK(http.exchange(get("empty")).ends_with("Content-Length: 0\r\n\r\n"));
  CHECK(http.exchange(get("a%20b/")).ends_with("text/html\r\nContent-Length: 7\r\n\r\n<p>page"));
  CHECK(http.exchange(get("inside?v=1")).ends_with("<p>page"));
  CHECK(http.exchange("HEAD /files/inside HTTP/1.0\r\n\r\n").ends_with("Length: 7\r\nConnection: close\r\n\r\n"));
  for (const std::string& name :
       words{"../secret", "%2e%2E/secret", "..%2fsecret", "a%20b/../../secret", secret, "relative", "absolute",
             "up/secret", "fifo", "a%20b", "absent", "large/x", std::string(5000, 'x')}) {
    CHECK_MESSAGE(http.status_of(get(name)) == "404", name);
  }
  for (const char* name : {"large%00", "%", "%2", "%zz", "%-1"})
    CHECK_MESSAGE(http.status_of(get(name)) == "400", name);
}

TEST_CASE("gyre-http drops a client that idles or trickles") {
  const server http({"--timeout", "1"});
  const auto trickle = [](tcp_stream& peer) -> task<> {
    while (true) {
      co_await gyre::sleep_for(100ms);
      co_await peer.write_all("x");
    }
  };
  testing::in_task([&]() -> task<> {
    tcp_stream idle = co_await http.send("");
    tcp_stream head = co_await http.send("GET / HTTP/1.1\r\nSlow: ");
    tcp_stream body = co_await http.send(fmt::format("{}Content-Length: 9999\r\n\r\n", post_echo));
    const auto first = co_await gyre::when_any(gyre::when_all(read_to_end(idle), read_to_end(head), read_to_end(body)),
                                               trickle(head), trickle(body));
    const auto& replies = std::get<0>(first).value();
    CHECK(std::get<0>(replies).empty());
    CHECK(std::get<1>(replies).starts_with("HTTP/1.1 408"));
    CHECK(std::get<2>(replies).starts_with("HTTP/1.1 408"));
  });
}

TEST_CASE("gyre-http stops reading from a client that does not read") {
  const server http;
  testing::in_task([&]() -> task<> {
    std::string batch;
    while (batch.size() < 1'000'000) batch += get_root;
    tcp_stream peer = co_await http.send("");
    const std::size_t before = testing::resident_bytes(http.process.pid());
    int batches = 0;
    for (; batches < 200; ++batches) {
      const auto sent = co_await gyre::as_result(gyre::with_timeout(300ms, peer.write_all(batch)));
      if (!sent) break;
    }
    CHECK(batches < 200);
    if (!testing::sanitized) CHECK(testing::resident_bytes(http.process.pid()) < before + 4'000'000);
  });
}

TEST_CASE("gyre-http answers every request of wrk and h2load") {
  if (!have_program("wrk") || !have_program("h2load")) return;
  const server http;
  const std::string by_wrk = output_of({"wrk", "-t1", "-c32", "-d1s", "--timeout", "30s", http.url("/")});
  INFO(by_wrk);
  CHECK(contains(by_wrk, "Requests/sec"));
  CHECK_FALSE(contains(by_wrk, " 0 requests in"));
  CHECK_FALSE(contains(by_wrk, "errors"));
  CHECK_FALSE(contains(by_wrk, "Non-2xx"));
  CHECK(contains(output_of({"h2load", "--h1", "-n8000", "-c8", "-m16", http.url("/")}), "8000 succeeded, 0 failed"));
}

TEST_CASE("on SIGTERM under load gyre-http finishes what is in flight, and lets idle connections go") {
  server http({"--timeout", "600"});
  int answered = 0;
  gyre::event loaded;
  // Each goes on until it is told to close. An end at any other point would have lost it a request.
  const auto keep_busy = [&]() -> task<> {
    tcp_stream peer = co_await http.send("");
    for (std::string head; !contains(head, "Connection: close");) {
      co_await peer.write_all(get_root);
      head = co_await read_through(peer, "Hello, World!");
      REQUIRE(head.starts_with("HTTP/1.1 200"));
      if (++answered == 1000) loaded.set();
    }
  };
  const auto interrupt = [&]() -> task<> {
    tcp_stream unused = co_await http.send("");
    tcp_stream used = co_await http.send(std::string(get_root));
    tcp_stream upload =
        co_await http.send(fmt::format("{}Content-Length: 4\r\nExpect: 100-continue\r\n\r\n", post_echo));
    co_await read_through(used, "Hello, World!");
    co_await read_through(upload, "100 Continue\r\n\r\n");
    co_await loaded.wait();
    http.terminate();

    // Had these waited for the drain's deadline, the upload would have been cut off with them.
    const auto idle = co_await gyre::when_all(read_to_end(unused), read_to_end(used));
    CHECK(std::get<0>(idle) + std::get<1>(idle) == "");
    co_await upload.write_all("late");
    const std::string reply = co_await read_to_end(upload);
    CHECK(reply.ends_with("Connection: close\r\n\r\nlate"));
  };
  std::vector<task<>> clients(17);
  for (task<>& each : clients) each = &each == clients.data() ? interrupt() : keep_busy();
  gyre::run(gyre::when_all(std::move(clients)));
}

TEST_CASE("gyre-http serves HTTPS") {
  if (!have_program("openssl") || !have_program("curl") || !have_program("h2load")) return;
  const testing::scratch_directory folder;
  output_of({"openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test", "-addext",
             "subjectAltName=IP:127.0.0.1", "-out", folder / "cert", "-keyout", folder / "key"});
  const auto absent =
      child_process({testing::sample("gyre-http"), "--listen", "127.0.0.1:0", "--tls-cert", folder / "absent"})
          .finish();
  if (contains(absent.output, "this build has no TLS")) return testing::skip("TLS is not built");
  CHECK(absent.status == 1);
  CHECK(contains(absent.output, "absent\": No such file"));

  const std::string body = testing::noise(1'000'000);
  const std::string body_file = folder.write("root/body", body);
  server https(
      {"--tls-cert", folder / "cert", "--tls-key", folder / "key", "--root", folder / "root", "--timeout", "600"});
  tcp_stream silent = gyre::run(https.send(""));
  const words trust{"--cacert", folder / "cert"};
  CHECK(curl(trust + words{https.url("/", "https")}) == "Hello, World!");
  CHECK((curl(trust + words{https.url("/files/body", "https")}) == body));
  CHECK(
      (curl(trust + words{"--tls-max", "1.2", "--data-binary", "@" + body_file, https.url("/echo", "https")}) == body));
  CHECK(contains(output_of({"h2load", "--h1", "-n2000", "-c4", "-m8", https.url("/", "https")}), "2000 succeeded"));
  https.terminate();
  CHECK(gyre::run(read_to_end(silent)).empty());
}

TEST_CASE("gyre-http says what is wrong with its options") {
  const auto refused = child_process({testing::sample("gyre-http"), "--root", "/dev/null"}).finish();
  CHECK(refused.status == 2);
  CHECK(contains(refused.output, R"(--root: "/dev/null" is not a folder)"));
}
