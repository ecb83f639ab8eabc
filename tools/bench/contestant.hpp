// The command line that every C++ contestant shares.
//
// `PROGRAM WORKLOAD COUNT [SIZE]` performs COUNT operations of a workload and prints one number: nanoseconds an
// operation, unless the workload's row names another unit. The row also says what SIZE is the size of.

#pragma once

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstddef>
#include <cstdio>
#include <exception>
#include <functional>
#include <optional>
#include <span>
#include <string_view>

namespace bench {

inline constexpr int exit_failure = 1;
inline constexpr int exit_usage = 2;
inline constexpr int exit_no_such_workload = 3;

/// A workload gets no warm-up if it touches its memory before its clock starts, or if memory is what it measures.
enum class warm_up : bool { no, yes };

struct workload {
  workload(std::string_view its_name, double (*unsized)(std::size_t count))
      : name(its_name), run([unsized](std::size_t count, std::size_t /*size*/) { return unsized(count); }) {}
  workload(std::string_view its_name, double (*sized)(std::size_t count, std::size_t size), std::size_t size,
           warm_up first = warm_up::yes)
      : name(its_name), run(sized), usual_size(size), warms_up(first == warm_up::yes) {}

  std::string_view name;
  /// Performs about `count` operations and returns the figure. It may be called more than once.
  std::function<double(std::size_t count, std::size_t size)> run;
  std::size_t usual_size = 0;  ///< Zero if it takes no size.
  bool warms_up = true;
};

/// Measures the time since its construction.
class stopwatch {
 public:
  [[nodiscard]] double seconds() const { return std::chrono::duration<double>(clock::now() - start_).count(); }

  [[nodiscard]] double nanoseconds_per(std::size_t operations) const {
    return seconds() * 1e9 / static_cast<double>(operations);
  }

 private:
  using clock = std::chrono::steady_clock;
  clock::time_point start_ = clock::now();
};

/// Returns the whole number above zero that `text` spells, if it spells one.
[[nodiscard]] inline std::optional<std::size_t> parse_count(std::string_view text) {
  std::size_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc{} || end != text.data() + text.size() || count == 0) return std::nullopt;
  return count;
}

/// Runs the workload that the arguments name, once to warm memory and once for the figure. Returns the exit status.
inline int run_contestant(int argc, char** argv, std::span<const workload> workloads) {
  const auto count = argc == 3 || argc == 4 ? parse_count(argv[2]) : std::nullopt;
  const std::size_t size = argc == 4 ? parse_count(argv[3]).value_or(0) : 0;
  if (!count || (argc == 4 && size == 0)) {
    std::fprintf(stderr,
                 "usage: %s WORKLOAD COUNT [SIZE]\nThe numbers are above zero, and WORKLOAD is one of:", argv[0]);
    for (const auto& each : workloads)
      std::fprintf(stderr, " %.*s", static_cast<int>(each.name.size()), each.name.data());
    std::fputc('\n', stderr);
    return exit_usage;
  }

  const auto chosen = std::ranges::find(workloads, std::string_view(argv[1]), &workload::name);
  if (chosen == workloads.end()) {
    std::fprintf(stderr, "%s has no workload named %s\n", argv[0], argv[1]);
    return exit_no_such_workload;
  }

  if (size != 0 && chosen->usual_size == 0) {
    std::fprintf(stderr, "%s takes no SIZE\n", argv[1]);
    return exit_usage;
  }

  try {
    const auto run = [&] { return chosen->run(*count, size != 0 ? size : chosen->usual_size); };
    if (chosen->warms_up) run();
    std::printf("%.3f\n", run());
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", argv[1], error.what());
    return exit_failure;
  }
}

}  // namespace bench
