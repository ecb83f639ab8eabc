#include <gyre/flow/offload.hpp>

#include <gyre/detail/base/thread_context.hpp>
#include "base/checks.hpp"
#include "driver/blocking_pool.hpp"
#include "loop/engine.hpp"

namespace gyre {

void set_offload_limits(std::size_t max_threads, any_duration keep_alive) {
  detail::check_range("max_threads", static_cast<long long>(max_threads), 1, 65536);
  detail::blocking_pool::of(detail::blocking_work::offloads)
      .set_limits(max_threads, detail::checked_not_negative("keep_alive", keep_alive.value()));
}

namespace detail {

bool basic_offload_wait::start(waiter who) {
  if (started_) throw_misuse("an offload can be awaited only once");
  park(who);
  context_.locals = who.line().locals();
  clock_ = engine::of(who.loop()).clock();
  const auto clock = clock_;  // The pool's thread takes the member.
  if (clock) clock->hold();
  try {
    blocking_pool::of(kind_).submit(*this);
  } catch (...) {
    if (clock) clock->release();
    throw;
  }
  started_ = true;
  return false;
}

void basic_offload_wait::cancel() noexcept {
  if (!started_ || context_.cancelled.exchange(true, std::memory_order_relaxed)) return;
  if (!blocking_pool::of(kind_).withdraw(*this)) return;
  mark_cancelled();
  report();
}

void basic_offload_wait::run_blocking() noexcept {
  this_thread.offloaded = &context_;
  this_thread.virtual_now = clock_ ? &clock_->now() : nullptr;
  try {
    call();
  } catch (...) {
    if (handling_cancelled() && context_.cancelled.load(std::memory_order_relaxed)) {
      mark_cancelled();
    } else {
      error_ = std::current_exception();
    }
  }
  this_thread.offloaded = nullptr;
  this_thread.virtual_now = nullptr;
}

void basic_offload_wait::report() noexcept {
  const auto clock = std::move(clock_);
  finish_from_afar();
  if (clock) clock->release();  // Only now is the loop awake, and holding the clock itself.
}

void basic_offload_wait::rethrow() {
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
}

std::string basic_offload_wait::describe() const { return "an offloaded call"; }

}  // namespace detail
}  // namespace gyre
