// Plays rounds until the time is up, and watches for hangs and for memory or descriptors that pile up.

#include "soak/round.hpp"

#include <fmt/core.h>
#include <malloc.h>
#include <unistd.h>

#include <charconv>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <optional>
#include <span>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the sanitizers', if one is linked
extern "C" [[gnu::weak]] void __sanitizer_set_death_callback(void (*)());
extern "C" [[gnu::weak]] std::size_t __sanitizer_get_current_allocated_bytes();
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace soak {
namespace {

constexpr auto usage = R"(Usage: gyre-soak [--seconds N] [--seed N]

Runs a random mix of everything for N seconds (60), on the driver that GYRE_DRIVER names or else the best.
A seed repeats the choices, though not the timing.
)";

constexpr unsigned seconds_for_a_round = 120;
constexpr std::size_t kibibyte = 1024;

/// Free lists and spare queue chunks are bounded, but they take a while to fill.
constexpr std::size_t allowed_growth = 12 * kibibyte * kibibyte;

std::atomic<std::uint64_t> round_seed{0};

/// Safe in a signal handler.
void print_seed() {
  std::array<char, 96> line{};
  const auto end = fmt::format_to_n(line.data(), line.size(), "soak: FAILED; to begin with that round: --seed {}\n",
                                    round_seed.load());
  std::ignore = write(STDERR_FILENO, line.data(), end.size);
}

void print_seed_on_any_death() {
  if (__sanitizer_set_death_callback != nullptr) __sanitizer_set_death_callback(&print_seed);
  struct sigaction once{};
  once.sa_flags = static_cast<int>(SA_RESETHAND);
  once.sa_handler = [](int signal) {
    print_seed();
    std::ignore = raise(signal);
  };
  for (const int signal : {SIGABRT, SIGALRM}) sigaction(signal, &once, nullptr);
  if (__sanitizer_set_death_callback != nullptr) return;  // It has a better report of the rest.
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE}) sigaction(signal, &once, nullptr);
}

struct holdings {
  static holdings now() {
    const std::filesystem::directory_iterator open("/proc/self/fd");
    std::size_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    const bool sanitized = __sanitizer_get_current_allocated_bytes != nullptr;
    return {.heap = sanitized ? __sanitizer_get_current_allocated_bytes() : mallinfo2().uordblks + mallinfo2().hblkhd,
            .resident = pages * static_cast<std::size_t>(getpagesize()),
            .descriptors = std::distance(begin(open), end(open))};
  }

  std::size_t heap;
  std::size_t resident;
  std::ptrdiff_t descriptors;
};

void run(std::chrono::seconds length, std::uint64_t seed) {
  gyre::set_log_sink([](std::string_view line) { fail(fmt::format("nothing is logged, but this was: {}", line)); });
  gyre::loop_group residents(2, {.name = "resident", .stall_threshold = 0s});
  for (gyre::event_loop& loop : residents) loop.submit([] {}).get();
  fmt::print("soak: {} s on {}, with --seed {}\n", length.count(),
             residents[0].driver() == gyre::driver::epoll ? "epoll" : "io_uring", seed);

  const auto start = gyre::loop_clock::now();
  const std::ptrdiff_t descriptors = holdings::now().descriptors;
  std::uint64_t steps = 0;
  std::optional<std::size_t> warm_heap;
  round_seed = seed;
  for (int quarter = 1; quarter <= 4; ++quarter) {
    do {
      alarm(seconds_for_a_round);
      std::thread([&] { steps += play_round(round_seed, residents); }).join();  // A thread keeps the rings of `run`.
      expect(holdings::now().descriptors == descriptors, "a round closes every descriptor that it opens");
      ++round_seed;
    } while (4 * (gyre::loop_clock::now() - start) < quarter * length);

    const holdings held = holdings::now();
    fmt::print("soak: {} rounds, {} steps; heap {} KiB, resident {} KiB, {} descriptors\n", round_seed - seed, steps,
               held.heap / kibibyte, held.resident / kibibyte, held.descriptors);
    std::ignore = std::fflush(stdout);
    if (!warm_heap) warm_heap = held.heap;
    expect(held.heap <= *warm_heap + allowed_growth, "the heap stays flat");
  }
  expect(steps > 0, "the activities get something done");
}

std::optional<std::uint64_t> number_in(std::string_view text) {
  std::uint64_t number = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), number);
  return failure == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

}  // namespace

void fail(std::string_view reason) {
  fmt::print(stderr, "soak: a promise was broken: {}\n", reason);
  std::abort();
}

}  // namespace soak

int main(int argc, char** argv) {
  std::optional<std::uint64_t> seconds = 60;
  std::optional<std::uint64_t> seed = std::chrono::system_clock::now().time_since_epoch().count();
  for (auto words = std::span(argv, static_cast<std::size_t>(argc)).subspan(1); !words.empty();) {
    std::string_view option = words[0];
    if (option == "--help" || option == "-h") {
      fmt::print("{}", soak::usage);
      return 0;
    }
    const std::size_t equals = option.find('=');
    const bool joined = equals != std::string_view::npos || words.size() == 1;
    const std::string_view value = joined ? option.substr(equals + 1) : words[1];
    option = option.substr(0, equals);
    words = words.subspan(joined ? 1 : 2);
    auto& chosen = option == "--seed" ? seed : seconds;
    chosen = soak::number_in(value);
    if ((option != "--seed" && option != "--seconds") || !chosen || *seconds > 1'000'000'000) {
      fmt::print(stderr, "gyre-soak: cannot use {}; the options each take a whole number\n\n{}", option, soak::usage);
      return 2;
    }
  }
  soak::print_seed_on_any_death();
  soak::run(std::chrono::seconds(*seconds), *seed);
}
