#pragma once

#include <gyre/detail/task/basic_wait.hpp>

#include <exception>
#include <string>
#include <system_error>

namespace gyre::detail {

class basic_custom_wait : public wait {
 public:
  /// What dumps and timeouts call it, in words that can follow "waiting for".
  [[nodiscard]] std::string describe() const override { return "an operation"; }

  /// Ends the wait with an exception, or with a `std::system_error` that `as_result` takes without a throw.
  void fail(std::exception_ptr error) noexcept;
  void fail(std::error_code code) noexcept;

  /// Ends a wait whose operation has had no effect, after `on_cancel`. Unasked, it fails with `operation_canceled`.
  void finish_cancelled() noexcept { fail(std::make_error_code(std::errc::operation_canceled)); }

  // Gyre's own.
  bool start(waiter who);
  bool skip(waiter who) noexcept;
  void cancel() noexcept final;
  [[nodiscard]] bool cancelled() const noexcept { return asked_to_cancel_ && code_ == std::errc::operation_canceled; }
  [[nodiscard]] std::error_code error() const noexcept { return code_; }

 protected:
  basic_custom_wait() = default;
  basic_custom_wait(basic_custom_wait&&) = default;
  ~basic_custom_wait() = default;

  virtual void on_start() = 0;
  virtual void on_cancel() noexcept {}

  void resume_waiter() noexcept;
  void rethrow() const;

 private:
  waiter who_;
  bool is_starting_ = false;
  bool is_pending_ = false;  ///< As far as the loop knows.
  bool asked_to_cancel_ = false;
  std::error_code code_;
  std::exception_ptr exception_;
};

}  // namespace gyre::detail
