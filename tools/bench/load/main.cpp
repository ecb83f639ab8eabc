// Loads a server on 127.0.0.1 and checks every byte that comes back: the echo of a message, or the REPLY to a REQUEST.
//
// Prints `started` once every connection has had an echo, and `requests N seconds S` when the time is up, so that a
// caller can watch the server over the same interval. The figures stand only if the exit status is 0.
//
// Each reply is followed at once by the next request, unless `--rate` fixes the requests a second. Then the last line
// goes on with `p50 A p99 B p99.9 C`: microseconds from when a request was due until its reply.

#include <algorithm>
#include <cstdio>
#include <span>
#include <stdexcept>
#include <string>

#include <fmt/core.h>

#include "../contestant.hpp"
#include "echo_load.hpp"

namespace {

std::size_t parse(const char* name, const char* text, std::size_t most) {
  const auto value = bench::parse_count(text);
  if (!value || *value > most) {
    throw std::invalid_argument(fmt::format("{} is '{}'; it must be between 1 and {}", name, text, most));
  }
  return *value;
}

void announce(std::string_view line) {
  fmt::print("{}\n", line);
  std::fflush(stdout);
}

void run_closed_loop(bench::echo_load& load, std::size_t milliseconds) {
  const bench::stopwatch watch;
  load.start();
  const auto requests = load.sustain(static_cast<double>(milliseconds) / 1000);
  announce(fmt::format("requests {} seconds {:.6f}", requests, watch.seconds()));
  load.drain();
}

void run_open_loop(bench::echo_load& load, std::size_t milliseconds, std::size_t rate) {
  const bench::stopwatch watch;
  auto latencies = load.offer(std::max<std::size_t>(rate * milliseconds / 1000, 1), static_cast<double>(rate));
  std::string line = fmt::format("requests {} seconds {:.6f}", latencies.size(), watch.seconds());
  for (const std::size_t permille : {500U, 990U, 999U}) {
    const auto nth = latencies.begin() + static_cast<std::ptrdiff_t>((latencies.size() * permille - 1) / 1000);
    std::ranges::nth_element(latencies, nth);
    line += fmt::format(" p{:g} {:.2f}", static_cast<double>(permille) / 10, *nth * 1e6);
  }
  announce(line);
}

}  // namespace

int main(int argc, char** argv) try {
  auto given = std::span(argv, static_cast<std::size_t>(argc)).subspan(1);
  const bool paced = given.size() >= 2 && std::string_view(given[0]) == "--rate";
  const auto rate = paced ? parse("--rate", given[1], 1'000'000) : 0;
  if (paced) given = given.subspan(2);
  if (given.size() != 4 && (given.size() != 5 || *given[2] == '\0' || *given[3] == '\0')) {
    throw std::invalid_argument("expected [--rate N] PORT CONNECTIONS {MESSAGE_BYTES | REQUEST REPLY} MILLISECONDS");
  }
  const auto port = static_cast<std::uint16_t>(parse("PORT", given[0], 65'535));
  const auto connections = parse("CONNECTIONS", given[1], 50'000);
  const auto wanted = given.size() == 4 ? bench::traffic{.echo_size = parse("MESSAGE_BYTES", given[2], 64 << 20)}
                                        : bench::traffic{.request = given[2], .reply = given[3]};
  const auto milliseconds = parse("MILLISECONDS", given.back(), paced ? 60'000 : 3'600'000);

  bench::echo_load load(port, connections, wanted);
  load.start();
  load.drain();

  announce("started");
  if (paced) {
    run_open_loop(load, milliseconds, rate);
  } else {
    run_closed_loop(load, milliseconds);
  }
  return 0;
} catch (const std::invalid_argument& error) {
  fmt::print(stderr, "bench-load: {}\n", error.what());
  return bench::exit_usage;
} catch (const std::exception& error) {
  fmt::print(stderr, "bench-load: {}\n", error.what());
  return bench::exit_failure;
}
