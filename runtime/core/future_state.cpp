#include <gyre/core/future_state.hpp>

#include <gyre/core/executor.hpp>
#include <gyre/core/log.hpp>
#include <gyre/core/thread_context.hpp>
#include "core/blocked_thread.hpp"
#include "core/executor_host.hpp"
#include "core/real_time.hpp"

#include <bit>

namespace gyre::detail {
namespace {

class blocked_consumer final : public observer, public blocked_thread {
  void on_ended() noexcept override { unblock(); }
};

void refuse_to_block_a_loop(const future_state& awaited) {
  const executor* blocked = this_thread.loop;
  for (const executor_host* each = this_thread.first_hosted; each != nullptr; each = each->next_hosted) {
    if (awaited.origin() == &each->tasks() || awaited.outlasts(each->tasks())) blocked = &each->tasks();
  }
  if (blocked == nullptr) return;
  throw would_deadlock("blocking on a future would stop loop " + in_quotes(blocked->name()) +
                       ", whose thread this is; co_await the future instead");
}

}  // namespace

future_state::~future_state() {
  if (error_ && !logged_) log_failure("task spawned", site_, error_);
}

bool future_state::observe(observer& who, const executor* here, bool may_withdraw) {
  const std::uintptr_t entry = std::bit_cast<std::uintptr_t>(&who) | (may_withdraw ? 0 : for_good);
  // Acquire is for the result, should the work have ended; release publishes the observer.
  std::uintptr_t status = status_.load(std::memory_order_acquire);
  if (status == pending) {
    if (here != nullptr && here == origin_) {
      status_.store(entry, std::memory_order_release);  // This is the thread that will end the work.
      return true;
    }
    if (status_.compare_exchange_strong(status, entry, std::memory_order_acq_rel)) return true;
  }
  if (status != finished) throw_misuse("a future has one consumer, and another is already waiting for this one");
  return false;
}

bool future_state::withdraw() noexcept {
  std::uintptr_t status = status_.load(std::memory_order_relaxed);
  return status != finished && status_.compare_exchange_strong(status, pending, std::memory_order_relaxed);
}

void future_state::complete() noexcept {
  if (references_.load(std::memory_order_acquire) == 1 && status_.load(std::memory_order_acquire) == pending) {
    delete this;  // The future was dropped.
    return;
  }
  std::uintptr_t status = status_.load(std::memory_order_acquire);
  if ((status & for_good) != 0) {
    status_.store(finished, std::memory_order_release);
  } else {
    status = status_.exchange(finished, std::memory_order_acq_rel);
  }
  if (status == pending) return release();
  std::bit_cast<observer*>(status & ~for_good)->on_ended();
}

bool future_state::block_for(std::int64_t limit) {
  if (done() || limit <= 0) return done();
  refuse_to_block_a_loop(*this);

  const instant deadline = after(real_now(), nanoseconds(limit));
  if (blocked_thread::spin_until(nanoseconds(limit), [this] { return done(); })) return true;

  blocked_consumer self;
  if (!observe(self, nullptr, true)) return true;
  if (!self.wait_until(deadline)) {
    if (withdraw()) return false;
    self.wait_until(never);
  }
  release();
  return true;
}

void future_state::set_current_exception() noexcept {
  if (handling_cancelled()) return set_cancelled();
  error_ = std::current_exception();
}

void future_state::log_error_now(const char* subject) noexcept {
  if (error_) log_failure(subject, site_, error_);
  logged_ = true;
}

void future_state::throw_ending() {
  if (std::exchange(taken_, true)) throw_misuse("a future has one consumer, and this one's result is already taken");
  if (was_cancelled_) throw future_cancelled();
  std::rethrow_exception(take_error());
}

}  // namespace gyre::detail
