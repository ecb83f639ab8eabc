// gyre-echo and the short samples, run as programs.

#include "support/echo.hpp"
#include "io/io_support.hpp"
#include "support/child_process.hpp"

#include <sys/resource.h>

#include <csignal>

using namespace testing;

namespace {

gyre::task<std::vector<gyre::tcp_stream>> connect_many(gyre::endpoint address, std::size_t count) {
  std::vector<gyre::tcp_stream> peers;
  while (peers.size() < count) {
    peers.push_back(co_await gyre::tcp_stream::connect(address));
    co_await round_trip(peers.back(), "first");
  }
  co_return peers;
}

gyre::task<> talk_on_all(std::vector<gyre::tcp_stream>& peers) {
  std::vector<std::string> texts;
  std::vector<gyre::task<>> talks;
  texts.reserve(peers.size());
  talks.reserve(peers.size());
  for (auto& peer : peers) talks.push_back(round_trip(peer, texts.emplace_back(std::to_string(texts.size()))));
  co_await gyre::when_all(std::move(talks));
}

child_process::ending run_echo(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), sample("gyre-echo"));
  return child_process(arguments).finish();
}

}  // namespace

TEST_CASE("gyre-echo serves 10,000 connections at once, and gives back their descriptors and memory") {
  constexpr std::size_t count = 10'000;
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  if (descriptors.rlim_max < count + 100) return skip("the hard limit on descriptors is too low");

  child_process server({sample("gyre-echo"), "--listen", "127.0.0.1:0", "--loops", "2"});
  const gyre::endpoint address = server.listening_address();
  const auto first_peers = gyre::run(connect_many(address, 2));  // Both workers have started.
  const std::size_t idle_descriptors = open_descriptors(server.pid());
  const std::size_t idle_memory = resident_bytes(server.pid());

  std::size_t peak_memory = 0;
  for (int wave = 0; wave < 3; ++wave) {
    auto peers = gyre::run(connect_many(address, count));
    gyre::run(talk_on_all(peers));
    CHECK(open_descriptors(server.pid()) == idle_descriptors + count);
    if (wave == 0) peak_memory = resident_bytes(server.pid());
    peers.clear();
    CHECK(eventually([&] { return open_descriptors(server.pid()) == idle_descriptors; }));
  }
  MESSAGE("bytes: idle ", idle_memory, ", peak ", peak_memory, ", afterwards ", resident_bytes(server.pid()));
  if (sanitized) return;
  CHECK((peak_memory - idle_memory) / count <= 1024);
  // Each thread's free lists keep a bounded number of blocks, and with them their pages.
  CHECK(eventually([&] { return resident_bytes(server.pid()) < (idle_memory + peak_memory) / 2; }));
}

TEST_CASE("on SIGTERM gyre-echo drains and exits 0, and its port can be bound at once") {
  child_process server({sample("gyre-echo"), "--listen=localhost:0", "--loops=1"});
  const gyre::endpoint address = server.listening_address();
  auto peers = gyre::run(connect_many(address, 1));
  const std::string large(std::size_t{60} * 1024, 'x');
  gyre::run(round_trip(peers[0], large));

  server.signal(SIGTERM);
  CHECK(eventually([&] { return !gyre::run(gyre::as_result(gyre::tcp_stream::connect(address))); }));
  gyre::run(round_trip(peers[0], "while draining"));
  SUBCASE("the client leaves") { peers.clear(); }
  SUBCASE("a second signal cuts the drain short") { server.signal(SIGINT); }
  SUBCASE("an idle client does not hold up the exit") {
    CHECK(gyre::run(gyre::with_timeout(4s, read_up_to(peers[0], 1))).empty());
  }
  const auto ending = server.finish();
  CHECK(ending.status == 0);
  CHECK(ending.output.empty());
  CHECK(gyre::tcp_listener::bind(address).is_open());
}

TEST_CASE("the port of a server that was killed can be bound as soon as it has ended") {
  child_process server({sample("gyre-echo"), "--listen", "127.0.0.1:0", "--loops", "1", "--spin", "0"});
  const gyre::endpoint address = server.listening_address();
  const auto peers = gyre::run(connect_many(address, 2));
  server.signal(SIGKILL);
  CHECK(server.finish().status == -SIGKILL);
  CHECK(gyre::tcp_listener::bind(address).is_open());
}

TEST_CASE("gyre-echo echoes a stream that outgrows each of its buffers") {
  child_process server({sample("gyre-echo"), "--listen", "127.0.0.1:0", "--loops", "1"});
  auto peers = gyre::run(connect_many(server.listening_address(), 1));
  const std::string sent = noise(std::size_t{4} << 20);
  const auto both = gyre::run(gyre::when_all(drain(peers[0]), send_and_shut_down(peers[0], sent)));
  CHECK((std::get<0>(both) == sent));
}

TEST_CASE("gyre-echo explains a port in use, a bad address and a bad option") {
  const auto taken = gyre::tcp_listener::bind("127.0.0.1:0");
  const auto complains = [](std::vector<std::string> arguments, int status, std::string_view words) {
    const auto ending = run_echo(std::move(arguments));
    INFO(ending.output);
    CHECK(ending.status == status);
    CHECK(contains(ending.output, words));
  };
  complains({"--listen", taken.local_endpoint().to_string()}, 1, "Address already in use; stop the program");
  complains({"--listen", "127.0.0.1"}, 2, "the port is missing");
  complains({"--loops", "0"}, 2, "--loops: \"0\" is not a number between 1 and");
  complains({"--loops"}, 2, "--loops needs a value");
  complains({"--lops", "2"}, 2, "no option \"--lops\"");
  complains({"7000"}, 2, "\"7000\" is not an option");
  complains({"--help"}, 0, "--listen HOST:PORT");
}

TEST_CASE("SIGUSR1 makes a sample list its tasks") {
  child_process server({sample("gyre-echo"), "--listen", "127.0.0.1:0", "--loops", "1"});
  const auto peers = gyre::run(connect_many(server.listening_address(), 3));
  server.signal(SIGUSR1);
  std::string line = server.read_line();
  while (!line.empty() && !contains(line, "task \"echo\"")) line = server.read_line();
  CHECK(contains(line, "task \"echo\" on loop \"worker-0\""));
}

TEST_CASE("the short samples run to their end") {
  const auto tour = child_process({sample("gyre-tour")}).finish();
  CHECK(tour.status == 0);
  CHECK(contains(tour.output, "answered \"hello\""));

  const auto hosted = child_process({sample("gyre-hosted")}).finish();
  CHECK(hosted.status == 0);
  CHECK(contains(hosted.output, "from another thread"));
  CHECK(contains(hosted.output, "task: 1"));
}

TEST_CASE("the blocking sample is reported once, with the file and line that started the handler") {
  const auto ending = child_process({sample("gyre-blocking")}).finish();
  CHECK(ending.status == 0);
  CHECK(contains(ending.output, "with offload: "));

  const std::size_t report = ending.output.find("by task \"handle\", spawned at ");
  REQUIRE(report != std::string::npos);
  CHECK(ending.output.rfind("by task") == report);
  const std::size_t line = std::stoul(ending.output.substr(ending.output.find("blocking.cpp:", report) + 13));
  const auto source =
      child_process({"sed", "-n", std::to_string(line) + "p", source_path("samples/blocking.cpp")}).finish();
  CHECK(contains(source.output, "gyre::serve("));
}
