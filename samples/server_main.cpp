#include "server_main.hpp"

#include <fmt/format.h>
#include <getopt.h>
#include <sys/resource.h>
#include <gyre/gyre.hpp>

#include <charconv>
#include <cstdio>
#include <stdexcept>

namespace samples {
namespace {

using namespace std::chrono_literals;

constexpr auto drain_timeout = 5s;
constexpr int exit_failure = 1;
constexpr int exit_usage = 2;

void print_help(const server_description& server) {
  fmt::print("Usage: {} [OPTION]...\n{}\n\n", server.name, server.summary);
  for (const option& each : server.options) {
    fmt::print("  {:24}{}\n", fmt::format("--{} {}", each.name, each.value_name), each.help);
  }
  fmt::print("  {:24}{}\n\nIt listens on {} by default.\n", "--help", "show this text", server.default_address);
}

/// False if the user asked only for help. Throws: `std::invalid_argument`.
bool read_options(int argc, char** argv, const server_description& server) {
  std::vector<::option> known;
  known.reserve(server.options.size() + 2);
  for (const option& each : server.options) known.push_back({each.name, required_argument, nullptr, 0});
  known.push_back({"help", no_argument, nullptr, 'h'});
  known.emplace_back();

  opterr = 0;
  int index = 0;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread so far
  for (int found = 0; (found = getopt_long(argc, argv, "+:h", known.data(), &index)) != -1;) {
    if (found == 'h') return false;
    if (found == ':') throw std::invalid_argument(fmt::format("{} needs a value", argv[optind - 1]));
    if (found == '?') {
      const std::string given = optopt == 0 ? argv[optind - 1] : fmt::format("-{:c}", optopt);
      throw std::invalid_argument(fmt::format("there is no option {:?}", given));
    }
    const option& chosen = server.options[static_cast<std::size_t>(index)];
    try {
      chosen.set(optarg);
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(fmt::format("--{}: {}", chosen.name, error.what()));
    }
  }
  if (optind < argc) throw std::invalid_argument(fmt::format("{:?} is not an option", std::string_view(argv[optind])));
  return true;
}

/// The usual soft limit of 1024 descriptors is far too low for a server.
void raise_descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

gyre::task<> stop_on_signal(gyre::signal_set& signals, gyre::loop_group& workers) {
  const int first = co_await signals.wait();
  workers.shutdown_gracefully(0s, drain_timeout);
  // Some tools send one signal twice over, which is not a user's impatience.
  const auto repeats_end = gyre::loop_clock::now() + 100ms;
  int next = co_await signals.wait();
  while (next == first && gyre::loop_clock::now() < repeats_end) next = co_await signals.wait();
  workers.shutdown();
  co_await gyre::sleep_for(std::chrono::hours::max());
}

gyre::task<> serve_until_signal(const server_body& body, gyre::endpoint address, std::size_t loops,
                                gyre::loop_options options) {
  gyre::signal_set signals(SIGINT, SIGTERM);
  gyre::loop_group workers(loops, options);
  auto listener = gyre::tcp_listener::bind(address);
  const gyre::endpoint bound = listener.local_endpoint();
  gyre::task<> server = body(std::move(listener), workers);
  gyre::future<> serving = workers[0].spawn(std::move(server));

  fmt::print("listening on {}\n", bound.to_string());
  std::fflush(stdout);
  try {
    co_await gyre::when_any(serving, stop_on_signal(signals, workers));
  } catch (const gyre::future_cancelled&) {  // NOLINT(bugprone-empty-catch): the drain ran out of time, which is normal
  }
  co_await workers.shutdown_gracefully(0s, drain_timeout);
}

}  // namespace

std::size_t parse_number(std::string_view text, std::size_t least, std::size_t most) {
  std::size_t value = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), value);
  if (failure == std::errc() && end == text.end() && value >= least && value <= most) return value;
  throw std::invalid_argument(fmt::format("{:?} is not a number between {} and {}", text, least, most));
}

int server_main(int argc, char** argv, server_description description, const server_body& body) {
  try {
    gyre::endpoint address(description.default_address);
    std::size_t loops = gyre::usable_cpus();
    gyre::loop_options worker{.name = "worker"};
    description.options.insert(
        description.options.begin(),
        {{"listen", "HOST:PORT", "where to listen; port 0 picks a free one",
          [&](std::string_view text) { address = gyre::endpoint(text); }},
         {"loops", "N", "how many loops serve; one for each usable CPU by default",
          [&](std::string_view text) { loops = parse_number(text, 1, gyre::loop_group::max_size); }},
         {"spin", "MICROSECONDS", "how long an idle loop may spin before it sleeps; 0 saves CPU time",
          [&](std::string_view text) { worker.spin = std::chrono::microseconds(parse_number(text, 0, 1'000'000)); }}});
    if (!read_options(argc, argv, description)) {
      print_help(description);
      return 0;
    }
    raise_descriptor_limit();
    gyre::dump_tasks_on_signal(SIGUSR1);
    gyre::run(serve_until_signal(body, address, loops, worker), {.name = "main"});
    return 0;
  } catch (const std::invalid_argument& error) {
    fmt::print(stderr, "{0}: {1}\nTry {0} --help\n", description.name, error.what());
    return exit_usage;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: {}\n", description.name, error.what());
    return exit_failure;
  }
}

}  // namespace samples
