// Asio's loops and coroutines in their fastest ordinary form: a concrete executor type and a concurrency hint of 1.

#pragma once

#include <exception>
#include <thread>
#include <utility>

#include <asio/awaitable.hpp>
#include <asio/co_spawn.hpp>
#include <asio/executor_work_guard.hpp>
#include <asio/io_context.hpp>
#include <asio/use_awaitable.hpp>

namespace bench {

using executor = asio::io_context::executor_type;

template <typename T = void>
using task = asio::awaitable<T, executor>;

inline constexpr asio::use_awaitable_t<executor> use_task;
inline constexpr int one_thread = 1;

/// Starts `work`. Its exception, if any, comes out of the loop's `run`.
inline void spawn(const executor& loop, task<> work) {
  asio::co_spawn(loop, std::move(work), [](const std::exception_ptr& error) {
    if (error) std::rethrow_exception(error);
  });
}

/// A loop that runs on a thread of its own until `finish`.
class background_loop {
 public:
  ~background_loop() { finish(); }

  [[nodiscard]] executor get_executor() { return context_.get_executor(); }

  /// Waits until the loop has run out of work.
  void finish() {
    keep_running_.reset();
    if (thread_.joinable()) thread_.join();
  }

 private:
  asio::io_context context_{one_thread};
  asio::executor_work_guard<executor> keep_running_{context_.get_executor()};
  std::thread thread_{[this] { context_.run(); }};
};

}  // namespace bench
