// Children for tests that run on virtual time.
#pragma once

#include "support/support.hpp"

#include <stdexcept>

namespace testing {

using std::chrono::seconds;

inline seconds elapsed() { return std::chrono::floor<seconds>(gyre::loop_clock::now().time_since_epoch()); }

inline gyre::task<int> give_after(seconds delay, int value) {
  co_await gyre::sleep_for(delay);
  co_return value;
}

inline gyre::task<int> fail_after(seconds delay, const char* message) {
  co_await gyre::sleep_for(delay);
  throw std::runtime_error(message);
}

/// Waits to be cancelled, takes two seconds to tidy up, and then awaits `last`.
inline gyre::task<int> slow_to_stop(gyre::task<int> last) {
  co_await throws<gyre::cancelled>(forever());
  co_await gyre::shield(gyre::sleep_for(2s));
  co_return co_await gyre::shield(std::move(last));
}

/// Runs on virtual time, and gives the message of the exception.
template <class A>
std::string message_from_running(A awaitable) {
  return message_of<std::exception>(
      [&] { std::ignore = gyre::run(gyre::when_all(std::move(awaitable)), virtual_time()); });
}

}  // namespace testing
