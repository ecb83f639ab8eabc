#include <gyre/detail/task/wait_queue.hpp>

namespace gyre::detail {

void queued_wait::cancel() noexcept {
  if (!state_) return;
  {
    const biased_lock::guard guard(state_->lock);
    if (!linked()) return;
    unlink();
  }
  finish_cancelled();
  on_withdrawn();
}

void wake_list::wake_all() noexcept {
  while (first_ != nullptr) std::exchange(first_, first_->next_to_wake_)->finish_from_afar();
}

void gate::open() noexcept {
  wake_list woken;
  const biased_lock::guard guard(lock);
  open_ = true;
  while (!waiters_.empty()) woken.add(waiters_.pop_front());
}

void gate::close() noexcept {
  const biased_lock::guard guard(lock);
  open_ = false;
}

bool gate::is_open() noexcept {
  const biased_lock::guard guard(lock);
  return open_;
}

bool gate_wait::start(waiter who) noexcept {
  const biased_lock::guard guard(gate_->lock);
  if (gate_->open_) return true;
  join(gate_->waiters_, *gate_, who);
  return false;
}

}  // namespace gyre::detail
