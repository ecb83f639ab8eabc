#include <gyre/detail/future/future_wait.hpp>

#include <gyre/base/log.hpp>
#include <gyre/detail/task/strand.hpp>

namespace gyre::detail {

bool basic_future_wait::start_with_care(waiter who) {
  if (state_ == nullptr) throw_misuse("this future is empty: it was moved from, or never given any work");
  if (state_->origin() == nullptr && !state_->done() &&
      who.line().lives_on_any([this](const executor& loop) { return state_->outlasts(loop); })) {
    throw would_deadlock(
        "a task cannot await the end of a loop that it lives on, because that loop waits for the task; drop the "
        "future, or await it from another loop");
  }
  observing_ = state_->observe(*this, &loop(), !owned_);
  const bool taken_at_once = !observing_ && who.goes_on_at_once();
  if (!owned_ && !taken_at_once && !std::exchange(retained_, true)) state_->retain();
  return !observing_;
}

bool basic_future_wait::skip(waiter who) {
  if (!owned_ || state_ == nullptr) return basic_wait::skip(who);
  asked_to_cancel_ = true;
  state_->cancel();
  return start(who);
}

void basic_future_wait::cancel() noexcept {
  if (!observing_ || std::exchange(asked_to_cancel_, true)) return;
  if (owned_) {
    state_->cancel();
  } else if (state_->withdraw()) {
    finish_cancelled();
  }
}

// When loops shut down together, the news can come back from the work before this loop has cancelled the waiter.
bool basic_future_wait::shares_the_cancellation() const noexcept {
  return asked_to_cancel_ || loop().state() >= loop_state::shutdown;
}

std::string basic_future_wait::describe() const { return "the future from " + place_of(state_->site()); }

}  // namespace gyre::detail
