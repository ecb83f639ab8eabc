#pragma once

#include <gyre/base/clock.hpp>
#include <gyre/detail/driver/blocking_call.hpp>
#include <gyre/detail/task/basic_wait.hpp>
#include <gyre/detail/task/call.hpp>
#include <gyre/task/task_local.hpp>

#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <utility>

namespace gyre::detail {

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

}  // namespace gyre::detail
