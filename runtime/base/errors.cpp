#include <gyre/base/errors.hpp>

#include <gyre/base/log.hpp>

#include "base/peer_failure.hpp"
#include "os/standard_error.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <typeinfo>

namespace gyre {
namespace {

/// `std::system_error` ends its message with the cause; this one lets the cure come last.
class curable_error : public std::system_error {
 public:
  curable_error(std::error_code code, const std::string& message) : std::system_error(code), message_(message) {}
  [[nodiscard]] const char* what() const noexcept override { return message_.what(); }

 private:
  std::runtime_error message_;
};

template <class Error>
struct peers_error : Error, detail::peer_failure {
  peers_error(const Error& error, detail::connection_id on) : Error(error), peer_failure{on} {}
};

bool is_peers_doing(std::error_code code) noexcept {
  return code == std::errc::connection_reset || code == std::errc::broken_pipe ||
         code == std::errc::connection_aborted || code == std::errc::not_connected;
}

}  // namespace

timed_out::timed_out(const std::string& message)
    : std::system_error(std::make_error_code(std::errc::timed_out)), message_(message) {}

future_cancelled::future_cancelled() : std::runtime_error("the work was cancelled before it gave a result") {}

broken_promise::broken_promise() : std::runtime_error("the promise was destroyed before it gave a result") {}

channel_closed::channel_closed() : std::runtime_error("send on a closed channel") {}

namespace detail {

void throw_cancelled() { throw cancelled{}; }

void throw_misuse(const char* sentence) { throw std::logic_error(sentence); }

void throw_system_error(std::error_code code, const std::string& what, const std::string& cure, connection_id on) {
  const std::string message = what + ": " + code.message() + (cure.empty() ? "" : "; " + cure);
  if (code == std::errc::timed_out) throw_timed_out(message, on);
  if (on != connection_id::none && is_peers_doing(code)) throw peers_error(curable_error(code, message), on);
  throw curable_error(code, message);
}

void throw_timed_out(const std::string& message, connection_id silent) {
  if (silent != connection_id::none) throw peers_error(timed_out(message), silent);
  throw timed_out(message);
}

void throw_no_value(std::error_code code) { throw_system_error(code, "result has no value"); }

void throw_errno(int number, const std::string& what, const std::string& cure, connection_id on) {
  throw_system_error({number, std::system_category()}, what, cure, on);
}

void abort_with(const std::string& sentence) noexcept {
  log(sentence);
  flush_standard_error();
  std::abort();
}

bool handling_cancelled() noexcept {
  const std::type_info* type = abi::__cxa_current_exception_type();
  return type != nullptr && *type == typeid(cancelled);
}

}  // namespace detail
}  // namespace gyre
