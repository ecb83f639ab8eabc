#include <gyre/detail/flow/child_set.hpp>

#include <gyre/base/log.hpp>
#include "executor/tracer.hpp"

#include <tuple>

namespace gyre::detail {

class child_set::member final : public observer, public list_node, public pooled {
 public:
  member(child_set& set, spawned_strand& child) noexcept : set_(set), child_(child) {}

  [[nodiscard]] spawned_strand& child() const noexcept { return child_; }

  [[nodiscard]] bool acts_for(const void* owner) const noexcept override { return owner == &set_; }

  /// Leaves the set, and lets go of the child.
  void on_ended() noexcept override {
    if (child_.was_cancelled()) set_.note_cancellation(child_);
    set_.note_failure(child_);
    spawned_strand& ended = child_;
    set_.remove(this);
    ended.release();
    delete this;
  }

 private:
  child_set& set_;
  spawned_strand& child_;
};

child_set::~child_set() {
  if (failure_) log_failure("task spawned", failure_site_, failure_);
}

child_set::member& child_set::add(spawned_strand& child) {
  member* added = nullptr;
  try {
    added = new member(*this, child);
  } catch (...) {
    child.release();
    throw;
  }
  child.observe_undisturbed(*added);
  bool cancel_it = false;
  {
    const spin_guard guard(lock_);
    ++size_;
    cancel_it = cancelling_;
    if (!cancelling_) members_.push_back(*added);
  }
  if (cancel_it) child.cancel();
  return *added;
}

void child_set::adopt(spawned_strand& child) {
  add(child);
  child.retain();
}

void child_set::launch(spawned_strand& child, submit_options how) {
  child.discard_value();
  member& added = add(child);
  executor& loop = *child.origin();
  try {
    if (how.counted || !loop.is_current()) return loop.submit(child, how);
    loop.take_in_messages();
    trace_hand_over(static_cast<work*>(&child));
    loop.push(child);
  } catch (...) {
    {
      const spin_guard guard(lock_);
      if (added.linked()) added.unlink();
    }
    child.release();  // Before the set can empty, because what the child holds may refer to its owner.
    remove(nullptr);
    delete &added;
    throw;
  }
}

// Cancelling can run users' code, so it is done without the lock, one child at a time.
void child_set::cancel(const children_wait* from) noexcept {
  {
    const spin_guard guard(lock_);
    if (from != nullptr && !from->waiting_.load(std::memory_order_relaxed)) return;
    cancelling_ = true;
    if (members_.empty()) return;
    ++size_;  // Keeps the waiters, and so the set, from going away meanwhile.
  }
  while (spawned_strand* child = next_to_cancel()) {
    child->cancel();
    child->release();
  }
  remove(nullptr);
}

spawned_strand* child_set::next_to_cancel() noexcept {
  const spin_guard guard(lock_);
  if (members_.empty()) return nullptr;
  spawned_strand& child = members_.pop_front().child();
  child.retain();
  return &child;
}

std::size_t child_set::size() noexcept {
  const spin_guard guard(lock_);
  return size_;
}

void child_set::note_cancellation(const spawned_strand& child) noexcept {
  {
    const spin_guard guard(lock_);
    work_was_cut_ = true;
    if (cancelling_ || policy_ == on_failure::log || child.is_expendable()) return;
    cut_from_elsewhere_ = true;
  }
  cancel();
}

void child_set::note_failure(spawned_strand& child) noexcept {
  std::exception_ptr failure = child.take_error();
  if (!failure) return;
  if (policy_ == on_failure::cancel_siblings) {
    {
      const spin_guard guard(lock_);
      if (!failure_) {
        failure_.swap(failure);
        failure_site_ = child.site();
      }
    }
    cancel();
  }
  if (failure && !is_clients_doing(failure, &child)) log_failure("task spawned", child.site(), failure);
}

void child_set::remove(member* leaving) noexcept {
  list<children_wait> woken;
  {
    const spin_guard guard(lock_);
    if (leaving != nullptr && leaving->linked()) leaving->unlink();
    if (--size_ != 0) return;
    for (children_wait& each : waiters_) each.see_empty();
    woken.splice(waiters_);
  }
  while (!woken.empty()) woken.pop_front().finish_from_afar();
}

bool children_wait::start(waiter who) noexcept {
  park(who);
  const spin_guard guard(children_->lock_);
  if (children_->size_ == 0) {
    see_empty();
    return true;
  }
  waiting_.store(true, std::memory_order_relaxed);
  children_->waiters_.push_back(*this);
  return false;
}

bool children_wait::skip(waiter who) noexcept {
  mark_skipped();
  children_->cancel();
  return start(who);
}

void children_wait::see_empty() noexcept {
  waiting_.store(false, std::memory_order_relaxed);
  failure_ = std::exchange(children_->failure_, nullptr);
  if (std::exchange(children_->work_was_cut_, false)) work_was_cut_ = true;
  cut_from_elsewhere_ = std::exchange(children_->cut_from_elsewhere_, false);
  children_->cancelling_ = false;
}

void children_wait::cancel() noexcept {
  if (basic_wait::cancelled()) return;
  mark_cancelled();
  if (waiting_.load(std::memory_order_relaxed)) children_->cancel(this);
}

void children_wait::take() {
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  if (cut_from_elsewhere_) throw future_cancelled();
}

// When loops shut down together, the news can come back from a child before this loop has cancelled the waiter.
bool children_wait::cancelled() const noexcept {
  if (failure_ || !work_was_cut_) return false;
  return basic_wait::cancelled() || (cut_from_elsewhere_ && loop().state() >= loop_state::shutdown);
}

std::string children_wait::describe() const { return "its children to end"; }

}  // namespace gyre::detail
