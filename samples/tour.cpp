// gyre-tour: switching loops, spawning onto workers, timers and an echo server, each with a measured figure.

#include <gyre/gyre.hpp>

#include <fmt/core.h>

#include <array>
#include <numeric>
#include <vector>

namespace {

using namespace std::chrono_literals;
using gyre::loop_clock;

double microseconds_since(loop_clock::time_point start) {
  return std::chrono::duration<double, std::micro>(loop_clock::now() - start).count();
}

gyre::task<> show_switching(gyre::event_loop& worker) {
  gyre::event_loop& home = gyre::this_loop();
  fmt::print("Switching\n  this task starts on loop {}\n", home.name());
  co_await gyre::switch_to(worker);
  fmt::print("  after switch_to, it is on loop {}\n", gyre::this_loop().name());

  constexpr int round_trips = 20'000;
  const auto start = loop_clock::now();
  for (int trip = 0; trip < round_trips; ++trip) {
    co_await gyre::switch_to(home);
    co_await gyre::switch_to(worker);
  }
  fmt::print("  {} more switches took {:.2f} us each\n", 2 * round_trips,
             microseconds_since(start) / (2 * round_trips));
}

gyre::task<long> square(long number) { co_return number* number; }

gyre::task<> show_spawning(gyre::loop_group& workers) {
  constexpr long count = 100'000;
  const auto start = loop_clock::now();
  std::vector<gyre::future<long>> futures;
  futures.reserve(count);
  for (long number = 1; number <= count; ++number) futures.push_back(workers.spawn(square(number)));
  const std::vector<long> squares = co_await gyre::when_all(std::move(futures));
  fmt::print("Spawning\n  {} tasks on {} workers took {:.2f} us each; their squares add up to {}\n", count,
             workers.size(), microseconds_since(start) / count, std::reduce(squares.begin(), squares.end()));
}

gyre::task<> show_timers() {
  const auto deadline = loop_clock::now() + 50ms;
  co_await gyre::sleep_until(deadline);
  fmt::print("Timers\n  a sleep of 50 ms ended {:.0f} us late\n", microseconds_since(deadline));
  try {
    co_await gyre::with_timeout(10ms, gyre::sleep_for(1h));
  } catch (const gyre::timed_out&) {
    fmt::print("  a timeout of 10 ms cancelled a sleep of an hour\n");
  }
}

gyre::task<> echo(gyre::tcp_stream peer) {
  std::array<std::byte, 4096> buffer;
  while (const auto size = co_await peer.read_some(buffer)) co_await peer.write_all(std::span(buffer).first(size));
}

gyre::task<std::string> ask(gyre::tcp_stream& server, std::string_view question) {
  co_await server.write_all(question);
  std::string answer(question.size(), '\0');
  for (std::span<char> missing = answer; !missing.empty();) {
    const std::size_t size = co_await server.read_some(missing);
    if (size == 0) throw std::runtime_error("the server hung up");
    missing = missing.subspan(size);
  }
  co_return answer;
}

gyre::task<> be_a_client(gyre::endpoint address) {
  auto server = co_await gyre::tcp_stream::connect(address);
  const std::string answer = co_await ask(server, "hello");
  fmt::print("Serving\n  the echo server on {} answered \"{}\"\n", address.to_string(), answer);

  constexpr int requests = 10'000;
  const auto start = loop_clock::now();
  for (int request = 0; request < requests; ++request) co_await ask(server, "hello");
  fmt::print("  {} more round trips took {:.1f} us each\n", requests, microseconds_since(start) / requests);
}

gyre::task<> show_serving(gyre::event_loop& worker) {
  auto listener = gyre::tcp_listener::bind("127.0.0.1:0");
  const gyre::endpoint address = listener.local_endpoint();
  // The client's end cancels the server.
  co_await gyre::when_any(gyre::serve(std::move(listener), worker, echo), be_a_client(address));
}

gyre::task<> tour(gyre::loop_group& workers) {
  co_await show_switching(workers[0]);
  fmt::print("  and its caller goes on where it was, on loop {}\n", gyre::this_loop().name());
  co_await show_spawning(workers);
  co_await show_timers();
  co_await show_serving(workers[0]);
}

}  // namespace

int main() try {
  gyre::loop_group workers(2, {.name = "worker"});
  gyre::run(tour(workers), {.name = "main"});
} catch (const std::exception& error) {
  fmt::print(stderr, "gyre-tour: {}\n", error.what());
  return 1;
}
