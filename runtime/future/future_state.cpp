#include <gyre/detail/future/future_state.hpp>

#include <gyre/base/log.hpp>
#include <gyre/detail/base/thread_context.hpp>
#include <gyre/detail/executor/executor.hpp>
#include <gyre/detail/future/job.hpp>
#include "base/real_time.hpp"
#include "executor/executor_host.hpp"
#include "executor/hand_over.hpp"
#include "os/blocked_thread.hpp"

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

[[gnu::noinline]] void submit_or_destroy(future_state& state, work& item) {
  try {
    state.origin()->submit(item);
  } catch (...) {
    state.release();
    throw;
  }
}

}  // namespace

void submit_job(future_state& state, work& item) {
  if (!state.origin()->try_submit(item, nullptr)) submit_or_destroy(state, item);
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

bool future_state::is_observed_for(const void* owner) const noexcept {
  const std::uintptr_t status = status_.load(std::memory_order_acquire);
  return (status & for_good) != 0 && std::bit_cast<const observer*>(status - for_good)->acts_for(owner);
}

bool future_state::withdraw() noexcept {
  std::uintptr_t status = status_.load(std::memory_order_relaxed);
  while (status != finished) {
    // Release puts the observer's use of the state before a `complete` that finds it dropped.
    if (status_.compare_exchange_weak(status, status & dropped, std::memory_order_acq_rel)) return true;
  }
  return false;
}

// Release puts the consumer's use of the state before its deletion by the producer, and acquire does the reverse.
void future_state::drop_unfinished() noexcept {
  std::uintptr_t status = status_.load(std::memory_order_acquire);
  if (status == pending && origin_ != nullptr && origin_ == this_thread.loop) {
    return status_.store(dropped, std::memory_order_relaxed);  // This is the thread that will end the work.
  }
  while (status != finished) {
    if (status_.compare_exchange_weak(status, status | dropped, std::memory_order_acq_rel)) return;
  }
  release();
}

[[gnu::noinline]] void future_state::complete_with_care(std::uintptr_t status) noexcept {
  if (status == dropped) {
    status_.store(finished, std::memory_order_release);  // Nobody else can change it any more.
  } else {
    status = status_.exchange(finished, std::memory_order_acq_rel);
  }
  auto* const who = std::bit_cast<observer*>(status & ~(for_good | dropped));
  if ((status & dropped) != 0) release();
  if (who != nullptr) who->on_ended();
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
  return true;
}

void future_state::set_error(std::exception_ptr error) noexcept {
  std::construct_at(&error_, std::move(error));
  ending_ = ending::error;
}

void future_state::set_failure(std::exception_ptr& error) noexcept {
  if (!error) return set_cancelled();
  set_error(std::exchange(error, nullptr));
}

void future_state::set_current_exception() noexcept {
  if (handling_cancelled()) return set_cancelled();
  set_error(std::current_exception());
}

void future_state::log_error_now(const char* subject) noexcept {
  if (!std::exchange(logged_, true) && ending_ == ending::error) log_failure(subject, site_, error_);
}

std::exception_ptr future_state::remove_error() noexcept {
  std::exception_ptr removed = std::move(error_);
  std::destroy_at(&error_);
  ending_ = ending::taken;
  return removed;
}

void future_state::discard_error() noexcept {
  log_error_now("task spawned");
  remove_error();
}

std::exception_ptr future_state::take_failure() {
  if (ending_ == ending::error) return remove_error();
  if (std::exchange(ending_, ending::taken) == ending::cancellation) return std::make_exception_ptr(future_cancelled());
  throw_misuse("a future has one consumer, and this one's result is already taken");
}

}  // namespace gyre::detail
