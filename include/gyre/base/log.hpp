#pragma once

#include <gyre/detail/base/unique_function.hpp>

#include <exception>
#include <source_location>
#include <string>
#include <string_view>

namespace gyre {

/// Receives one message a call, without a final newline. Calls come from any thread, but never two at once.
using log_sink = detail::unique_function<void(const std::string&)>;

/// Sends Gyre's messages to `sink`, which is called by loops and so must not block. `nullptr` restores the default,
/// which writes them to standard error without ever waiting for its reader.
/// Once this returns, no other thread is still in the previous sink.
void set_log_sink(log_sink sink);

namespace detail {

void log(std::string_view message) noexcept;

/// Logs an exception that has no consumer. `subject` names what failed, and `site` is where it was started.
void log_failure(std::string_view subject, std::source_location site, const std::exception_ptr& error) noexcept;

/// The line that `log_failure` writes.
std::string describe_failure(std::string_view subject, std::source_location site, const std::exception_ptr& error);

/// `file:line`.
std::string place_of(std::source_location site);

/// `text` in quotes, with control characters escaped so that it cannot forge a line of the log.
std::string in_quotes(std::string_view text);

}  // namespace detail
}  // namespace gyre
