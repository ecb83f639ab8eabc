// Loads a server on 127.0.0.1 and checks every byte that comes back: the echo of a message, or the REPLY to a REQUEST.
//
// Prints `started` once every connection has had an echo, and `requests N seconds S` when the time is up, so that a
// caller can watch the server over the same interval. The figures stand only if the exit status is 0.

#include <cstdio>
#include <stdexcept>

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

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 5 && (argc != 6 || *argv[3] == '\0' || *argv[4] == '\0')) {
    throw std::invalid_argument("expected PORT CONNECTIONS {MESSAGE_BYTES | REQUEST REPLY} MILLISECONDS");
  }
  const auto port = static_cast<std::uint16_t>(parse("PORT", argv[1], 65'535));
  const auto connections = parse("CONNECTIONS", argv[2], 50'000);
  const auto wanted = argc == 5 ? bench::traffic{.echo_size = parse("MESSAGE_BYTES", argv[3], 64 << 20)}
                                : bench::traffic{.request = argv[3], .reply = argv[4]};
  const auto milliseconds = parse("MILLISECONDS", argv[argc - 1], 3'600'000);

  bench::echo_load load(port, connections, wanted);
  load.start();
  load.drain();

  announce("started");
  const bench::stopwatch watch;
  load.start();
  const auto requests = load.sustain(static_cast<double>(milliseconds) / 1000);
  announce(fmt::format("requests {} seconds {:.6f}", requests, watch.seconds()));
  load.drain();
  return 0;
} catch (const std::invalid_argument& error) {
  fmt::print(stderr, "bench-load: {}\n", error.what());
  return bench::exit_usage;
} catch (const std::exception& error) {
  fmt::print(stderr, "bench-load: {}\n", error.what());
  return bench::exit_failure;
}
