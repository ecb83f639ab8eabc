#include <gyre/detail/task/basic_custom_wait.hpp>

#include <gyre/base/errors.hpp>

namespace gyre::detail {

bool basic_custom_wait::start(waiter who) {
  if (who_.has_strand()) throw_misuse("a custom_wait can be awaited only once");
  who_ = who;
  is_starting_ = true;
  on_start();
  return !(is_pending_ = std::exchange(is_starting_, false));
}

bool basic_custom_wait::skip(waiter /*who*/) noexcept {
  asked_to_cancel_ = true;
  code_ = std::make_error_code(std::errc::operation_canceled);
  return true;
}

void basic_custom_wait::cancel() noexcept {
  if (!std::exchange(asked_to_cancel_, true) && is_pending_) on_cancel();
}

void basic_custom_wait::fail(std::exception_ptr error) noexcept {
  exception_ = std::move(error);
  resume_waiter();
}

void basic_custom_wait::fail(std::error_code code) noexcept {
  code_ = code;
  resume_waiter();
}

void basic_custom_wait::resume_waiter() noexcept {
  executor& loop = who_.loop();
  if (loop.is_current()) {
    is_pending_ = false;
    if (std::exchange(is_starting_, false)) return;
  }
  loop.post(who_.then());
}

void basic_custom_wait::rethrow() const {
  if (exception_) std::rethrow_exception(exception_);
  if (code_) throw_system_error(code_, describe());
}

}  // namespace gyre::detail
