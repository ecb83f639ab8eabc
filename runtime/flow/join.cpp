#include <gyre/detail/flow/join.hpp>

#include <gyre/base/log.hpp>

#include <fmt/core.h>

#include <stdexcept>

namespace gyre::detail {

void throw_empty_race() {
  throw std::invalid_argument("when_any and first_success need at least one awaitable, and the range is empty");
}

bool join_wait::note_suspended(child_view child, bool already_cancelled) noexcept {
  child.slot.owner = this;
  ++running_;
  if (cancelling_ && !already_cancelled) child.inner.cancel();  // Its own first steps cancelled the parent.
  if (started_ == size_ || !who_.loop().is_unwinding()) return true;
  if (are_overdue) {
    who_.loop().queue_unwound();
    return true;
  }
  ++running_;
  who_.loop().defer_siblings(*this);
  return false;
}

void join_wait::start_the_rest(work& self) noexcept {
  auto& join = static_cast<join_wait&>(self);
  --join.running_;
  if (join.who_.cancel_requested()) join.cancel();  // The news may still be on its way.
  if (join.start_children()) join.who_.loop().defer(join.who_.then());
}

void join_wait::on_child_resumed(child_view child, bool (*collect)(join_slot&)) noexcept {
  child.slot.owner = nullptr;
  if (who_.cancel_requested()) child.inner.cancel();  // See `strand::go_on`.
  try {
    note_ended(collect(child.slot));
  } catch (...) {
    fail(child.slot);
  }
  if (--running_ == 0) who_.loop().defer(who_.then());
}

void join_wait::fail(join_slot& child) noexcept {
  child.failure = std::current_exception();
  if (first_failed_ == nullptr) first_failed_ = &child;
  if (rule_ != join_rule::first_success) cancel();
}

void join_wait::cancel() noexcept {
  if (std::exchange(cancelling_, true)) return;
  for (std::size_t index = 0; index < started_ && running_ != 0; ++index) {
    if (const child_view child = child_at(index); child.slot.owner != nullptr) child.inner.cancel();
  }
}

// Failures that `first_success` was outlasting are not its result.
bool join_wait::was_cut_short() const noexcept {
  return first_failed_ == nullptr || (rule_ == join_rule::first_success && cancelling_);
}

void join_wait::report_failures() {
  const std::exception_ptr thrown = has_result() ? nullptr : std::exchange(first_failed_->failure, nullptr);
  for (std::size_t index = 0; index < size_ && rule_ != join_rule::first_success; ++index) {
    if (const auto& failure = child_at(index).slot.failure; failure && !is_clients_doing(failure, &who_.line())) {
      log_failure(rule_ == join_rule::all ? "child of when_all" : "child of when_any", who_.line().top()->site,
                  failure);
    }
  }
  if (thrown) std::rethrow_exception(thrown);
}

std::string join_wait::describe() const {
  constexpr std::size_t most_named = 4;
  const char* const how_many = rule_ == join_rule::all ? "all" : "one";
  if (running_ == 0) return fmt::format("{} of {}", how_many, size_);
  // While the later children's start is deferred, it counts as one that is running.
  const std::size_t left = started_ == size_ ? running_ : running_ - 1 + size_ - started_;
  std::string text = fmt::format("{} of {}:", how_many, left);
  std::size_t named = 0;
  for (std::size_t index = 0; index < started_ && named < most_named; ++index) {
    const child_view child = const_cast<join_wait*>(this)->child_at(index);
    if (child.slot.owner != nullptr) text += (named++ == 0 ? " " : "; ") + child.inner.describe();
  }
  return named < left ? text + "; and more" : text;
}

}  // namespace gyre::detail
