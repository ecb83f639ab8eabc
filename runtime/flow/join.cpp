#include <gyre/flow/join.hpp>

#include <gyre/core/log.hpp>

#include <fmt/core.h>

#include <stdexcept>

namespace gyre::detail {

join_slot::join_slot() noexcept : work(&join_wait::child_ended) {}

bool join_wait::start(waiter who) {
  if (who_.has_strand()) throw_misuse("a combinator can be awaited only once");
  if (size() == 0 && rule_ != join_rule::all) {
    throw std::invalid_argument("when_any and first_success need at least one awaitable, and the range is empty");
  }
  who_ = who;
  if (!who.loop().may_nest()) {
    who.loop().push(*this);
    return false;
  }
  start_children();
  return running_ == 0;
}

bool join_wait::skip(waiter who) {
  cancelling_ = true;
  return start(who);
}

void join_wait::start_later(work& self) noexcept {
  auto& join = static_cast<join_wait&>(self);
  join.start_children();
  if (join.running_ == 0) join.who_.loop().push(join.who_.then());
}

void join_wait::start_children() noexcept {
  for (std::size_t index = 0, count = size(); index < count; ++index) {
    join_slot& child = slot(index);
    child.owner_ = this;
    try {
      const bool already_cancelled = cancelling_;
      if (child.start(who_.continuing_with(child), already_cancelled)) {
        collect(child);
        continue;
      }
      child.running_ = true;
      ++running_;
      if (cancelling_ && !already_cancelled) child.inner().cancel();  // Its own first steps cancelled the parent.
    } catch (...) {
      fail(child);
    }
  }
}

void join_wait::child_ended(work& slot) noexcept {
  auto& child = static_cast<join_slot&>(slot);
  join_wait& join = *child.owner_;
  child.running_ = false;
  if (join.who_.cancel_requested()) child.inner().cancel();  // See `strand::go_on`.
  join.collect(child);
  if (--join.running_ == 0) join.who_.loop().push(join.who_.then());
}

void join_wait::collect(join_slot& child) noexcept {
  try {
    const bool has_value = child.collect();
    if (has_value) ++values_;
    if (!has_value || rule_ != join_rule::all) cancel();
  } catch (...) {
    fail(child);
  }
}

void join_wait::fail(join_slot& child) noexcept {
  child.failure_ = std::current_exception();
  if (first_failed_ == nullptr) first_failed_ = &child;
  if (rule_ != join_rule::first_success) cancel();
}

void join_wait::cancel() noexcept {
  if (std::exchange(cancelling_, true)) return;
  for (std::size_t index = 0, count = size(); index < count; ++index) {
    if (join_slot& child = slot(index); child.running_) child.inner().cancel();
  }
}

bool join_wait::has_result() const noexcept {
  if (rule_ != join_rule::all) return values_ != 0;
  return size() == 0 ? !cancelling_ : values_ == size();
}

bool join_wait::cancelled() const noexcept {
  if (has_result()) return false;
  // Failures that `first_success` was outlasting are not its result.
  return first_failed_ == nullptr || (rule_ == join_rule::first_success && cancelling_);
}

void join_wait::settle_failures() {
  if (first_failed_ == nullptr) return;
  const std::exception_ptr thrown = has_result() ? nullptr : std::exchange(first_failed_->failure_, nullptr);
  for (std::size_t index = 0; index < size() && rule_ != join_rule::first_success; ++index) {
    if (const auto& failure = slot(index).failure_; failure && !is_clients_doing(failure, &who_.line())) {
      log_failure(rule_ == join_rule::all ? "child of when_all" : "child of when_any", who_.line().top()->site,
                  failure);
    }
  }
  if (thrown) std::rethrow_exception(thrown);
}

std::string join_wait::describe() const {
  constexpr std::size_t most_named = 4;
  std::string text = fmt::format("{} of {}:", rule_ == join_rule::all ? "all" : "one", running_);
  std::size_t named = 0;
  for (std::size_t index = 0; index < size() && named < most_named; ++index) {
    join_slot& child = const_cast<join_wait*>(this)->slot(index);
    if (child.running_) text += (named++ == 0 ? " " : "; ") + child.inner().describe();
  }
  return named < running_ ? text + "; and more" : text;
}

}  // namespace gyre::detail
