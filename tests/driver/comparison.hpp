// For tests that play one random script through plain system calls and through each driver, and compare what happens.
#pragma once

#include "io/io_support.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <functional>

namespace testing {

/// A line for each step, with all that could be seen of its outcome.
using transcript = std::vector<std::string>;

/// A count or a negated `errno`, as a system call's answer is put here.
using answer = long;

inline answer answer_of(long returned) { return returned < 0 ? -errno : returned; }

/// A wait's count, 0 if it has none, or its error.
template <class A>
gyre::task<answer> answer_to(A awaitable) {
  const auto outcome = co_await gyre::as_result(std::move(awaitable));
  if (!outcome) co_return -outcome.error().value();
  if constexpr (std::is_void_v<gyre::detail::awaited<A>>) {
    co_return 0;
  } else {
    co_return static_cast<answer>(*outcome);
  }
}

inline std::string in_words(answer given) {
  return given >= 0 ? std::to_string(given) : std::system_category().message(static_cast<int>(-given));
}

inline std::string fingerprint(std::string_view bytes) {
  return fmt::format("{} bytes {:x}", bytes.size(), std::hash<std::string_view>()(bytes));
}

/// Fails at the first line that differs, and shows what led to it.
inline void require_same(const transcript& plain, const transcript& gyres, gyre::driver used, std::uint64_t seed) {
  const auto [expected, found] = std::ranges::mismatch(plain, gyres);
  if (expected == plain.end() && found == gyres.end()) return;
  std::string story = fmt::format("seed {}, on {}:\n", seed, used == gyre::driver::epoll ? "epoll" : "the default");
  for (auto line = plain.begin(); line != expected; ++line) story += "  " + *line + '\n';
  FAIL(story, "plain: ", expected != plain.end() ? *expected : "", "\nGyre:  ", found != gyres.end() ? *found : "");
}

/// `play(seed, true)` goes through Gyre, and `play(seed, false)` through plain calls. Gives all that the latter wrote.
template <class Play>
std::string compare(int seeds, Play play) {
  std::string everything;
  for (std::uint64_t seed = 1; seed <= static_cast<std::uint64_t>(seeds); ++seed) {
    const transcript plain = gyre::run(play(seed, false));
    for (const gyre::driver used : {gyre::driver::automatic, gyre::driver::epoll}) {
      require_same(plain, gyre::run(play(seed, true), {.driver = used}), used, seed);
    }
    for (const std::string& line : plain) everything += line + '\n';
  }
  return everything;
}

}  // namespace testing
