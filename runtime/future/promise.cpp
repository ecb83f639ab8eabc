#include <gyre/future/promise.hpp>

#include <gyre/base/log.hpp>

namespace gyre::detail {

GYRE_THREAD_LOCAL copy_census* copy_census::current = nullptr;

copy_census::copy_census(const promise_state* subject) noexcept
    : subject_(subject), outer_(std::exchange(current, this)) {}

copy_census::~copy_census() { current = outer_; }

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
  take_handler();
  complete();
  release();
}

unique_function<void()> promise_state::take_handler() noexcept {
  const spin_guard guard(lock_);
  copies_.fetch_and(~some_in_handler, std::memory_order_relaxed);
  return std::exchange(cancel_handler_, nullptr);
}

void promise_state::set_cancel_handler(unique_function<void()> handler, std::uint32_t copies_held) {
  {
    const spin_guard guard(lock_);
    if (!asked_) {
      mark(has_handler);
      if (is_marked(claimed)) return;
      std::swap(handler, cancel_handler_);
      copies_in_handler_.store(copies_held, std::memory_order_relaxed);
      copies_.fetch_or(some_in_handler, std::memory_order_release);  // Publishes the count.
      return;
    }
  }
  if (handler) call_handler(handler);
}

void promise_state::on_cancel() noexcept {
  {
    const spin_guard guard(lock_);
    if (std::exchange(asked_, true)) return;
  }
  if (const auto handler = take_handler()) return call_handler(handler);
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
  copy_census::note(this, -1);
  // Acquire and release make what every copy did visible to the last, which needs no read-modify-write.
  for (std::uint32_t seen = copies_.load(std::memory_order_acquire); seen != 1;) {
    if (seen >= some_in_handler && seen - some_in_handler <= copies_in_handler_.load(std::memory_order_relaxed) + 1) {
      take_handler();
      seen = copies_.load(std::memory_order_acquire);
    } else if (copies_.compare_exchange_weak(seen, seen - 1, std::memory_order_acq_rel)) {
      return;
    }
  }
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
