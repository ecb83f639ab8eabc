#pragma once

#include <gyre/detail/base/connection_id.hpp>

#include <stdexcept>
#include <string>
#include <system_error>

namespace gyre {

/// Thrown by a wait on a strand that has been cancelled.
///
/// It is not a `std::exception`, so a retry loop that catches those cannot swallow it.
struct cancelled {};

/// A deadline passed before the work ended. Its code is `std::errc::timed_out`.
class timed_out : public std::system_error {
 public:
  explicit timed_out(const std::string& message = "timed out");
  [[nodiscard]] const char* what() const noexcept override { return message_.what(); }

 private:
  std::runtime_error message_;  // A string that can be copied without throwing.
};

/// A loop refused work, because it has shut down or its queue is full. The work will not run.
class rejected_execution : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The work behind a future was cancelled before it gave a result.
class future_cancelled : public std::runtime_error {
 public:
  future_cancelled();
};

/// Every copy of a promise was destroyed before any gave a result.
class broken_promise : public std::runtime_error {
 public:
  broken_promise();
};

/// The call would have waited for something that cannot happen while the caller waits.
class would_deadlock : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

/// A value was sent on a closed channel. The caller still has the value.
class channel_closed : public std::runtime_error {
 public:
  channel_closed();
};

namespace detail {

[[noreturn]] void throw_cancelled();

/// For a `result` that holds `code`.
[[noreturn]] void throw_no_value(std::error_code code);

/// Throws `std::logic_error`.
[[noreturn]] void throw_misuse(const char* sentence);

/// Throws `std::system_error`, or its subclass `timed_out` if that is what the code means.
/// The message is `what: cause`, and then `; cure` if there is one. `on` is the connection that it happened on.
[[noreturn]] void throw_system_error(std::error_code code, const std::string& what, const std::string& cure = {},
                                     connection_id on = {});

/// The same for a value of `errno`.
[[noreturn]] void throw_errno(int number, const std::string& what, const std::string& cure = {}, connection_id on = {});

/// Throws `timed_out`. `silent` is the connection that was being waited for.
[[noreturn]] void throw_timed_out(const std::string& message, connection_id silent);

/// For misuse where nothing may be thrown: logs the sentence and aborts.
[[noreturn]] void abort_with(const std::string& sentence) noexcept;

/// Whether the exception being handled is `cancelled`. Far cheaper than rethrowing to find out.
bool handling_cancelled() noexcept;

}  // namespace detail
}  // namespace gyre
