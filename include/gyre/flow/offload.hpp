#pragma once

#include <gyre/core/basic_wait.hpp>
#include <gyre/core/call.hpp>
#include <gyre/core/clock.hpp>
#include <gyre/core/compiler_faults.hpp>
#include <gyre/core/task_local.hpp>
#include <gyre/driver/blocking_call.hpp>

#include <cstddef>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <utility>

namespace gyre {
namespace detail {

class virtual_clock;

class basic_offload_wait : public basic_wait, blocking_call {
 public:
  bool start(waiter who);
  void cancel() noexcept final;
  [[nodiscard]] std::string describe() const final;

 protected:
  explicit basic_offload_wait(blocking_work kind) noexcept : kind_(kind) {}
  basic_offload_wait(basic_offload_wait&& not_started) noexcept : basic_offload_wait(not_started.kind_) {}
  ~basic_offload_wait() = default;

  void rethrow();

 private:
  virtual void call() = 0;

  void run_blocking() noexcept final;
  void report() noexcept final;

  offloaded_context context_;
  std::shared_ptr<virtual_clock> clock_;
  std::exception_ptr error_;
  blocking_work kind_;
  bool started_ = false;
};

template <class F>
class [[nodiscard]] offload_wait final : public basic_offload_wait {
  static_assert(!asynchronous<F>, "offload is for plain callables that block; to run a task elsewhere, use spawn");

 public:
  offload_wait(blocking_work kind, F function) : basic_offload_wait(kind), function_(std::move(function)) {}

  outcome<F> take() {
    rethrow();
    if constexpr (!std::is_void_v<outcome<F>>) return std::move(value_.value());
  }

 private:
  void call() override { value_.emplace(call_non_void(function_)); }

  F function_;
  std::optional<non_void<outcome<F>>> value_;
};

}  // namespace detail

/// Calls `function(args...)` on a pool of threads that may block, and gives its result back on the caller's loop.
/// The callable sees the task's `task_local` values, and can ask `cancellation_requested()`.
///
/// Cancellation: a call that is still queued never runs. One that has started is waited for, and its result is given.
/// Throws: what the callable throws; `std::system_error` if the pool has no thread and cannot start one.
/// Returns: `wait<R>`.
template <class F, class... Args>
auto offload(F&& function, Args&&... args) {
  detail::refuse_if_fragile<F>();
  detail::refuse_if_fragile_argument<Args...>();
  return detail::offload_wait(detail::blocking_work::offloads,
                              detail::bind_all(std::forward<F>(function), std::forward<Args>(args)...));
}

/// Sets how many threads the pool of `offload` may have (64 at first), and how long an idle one stays (10 s).
/// Throws: `std::invalid_argument` unless `max_threads` is between 1 and 65,536, and `keep_alive` is not negative.
void set_offload_limits(std::size_t max_threads, any_duration keep_alive = std::chrono::seconds(10));

}  // namespace gyre
