#include <gyre/core/promise.hpp>

#include <gyre/core/log.hpp>

namespace gyre::detail {

future_state* promise_state::take_future() {
  if (mark(future_taken)) throw_misuse("a promise has one future, and get_future has already given it out");
  return this;
}

bool promise_state::fail(std::exception_ptr error) {
  if (!error) throw std::invalid_argument("set_exception was given a null exception_ptr");
  if (!claim()) return false;
  set_error(std::move(error));
  publish();
  return true;
}

bool promise_state::give_up() {
  if (!claim()) return false;
  set_cancelled();
  publish();
  return true;
}

void promise_state::publish() noexcept {
  if (!is_marked(has_handler)) return complete();
  retain();  // The handler may hold the last copy of the promise.
  {
    unique_function<void()> unused;
    const spin_guard guard(lock_);
    std::swap(unused, cancel_handler_);
  }
  complete();
  release();
}

void promise_state::set_cancel_handler(unique_function<void()> handler) {
  {
    const spin_guard guard(lock_);
    if (!asked_) {
      mark(has_handler);
      if (!is_marked(claimed)) std::swap(handler, cancel_handler_);
      return;
    }
  }
  if (handler) call_handler(handler);
}

void promise_state::on_cancel() noexcept {
  unique_function<void()> handler;
  {
    const spin_guard guard(lock_);
    if (std::exchange(asked_, true)) return;
    std::swap(handler, cancel_handler_);
  }
  if (handler) return call_handler(handler);
  give_up();
}

void promise_state::call_handler(const unique_function<void()>& handler) noexcept {
  try {
    handler();
  } catch (...) {
    log_failure("on_cancel handler of the promise made", site(), std::current_exception());
  }
}

void promise_state::remove_copy() noexcept {
  if (!copies_.remove()) return;
  if (!is_marked(claimed) && claim()) {
    if (cancel_requested()) {
      set_cancelled();
    } else {
      set_error(std::make_exception_ptr(broken_promise()));
      keep_error_out_of_log();
    }
    publish();
  }
  if (!is_marked(future_taken)) drop();
  release();
}

}  // namespace gyre::detail
