#include <gyre/flow/timeout.hpp>

#include <gyre/core/errors.hpp>

namespace gyre::detail {

void timeout_timer::take_deadline() noexcept {
  if (idle_ != nullptr) idle_->touch();
  deadline = idle_ != nullptr ? idle_->deadline() : limit_.deadline();
}

void timeout_timer::watch(wait& inner, executor& loop) noexcept {
  inner_ = &inner;
  loop_ = &loop;
  arm(loop, *this, deadline);
}

void timeout_timer::expire(timer& self) noexcept {
  auto& timeout = static_cast<timeout_timer&>(self);
  if (timeout.idle_ != nullptr && timeout.idle_->deadline() > timeout.deadline) {
    return arm(*timeout.loop_, timeout, timeout.idle_->deadline());
  }
  timeout.expired_ = true;
  timeout.inner_->cancel();
}

std::string timeout_timer::describe(const wait& inner) const {
  if (!linked()) return inner.describe();
  return inner.describe() + ", timing out " + describe_deadline(idle_ != nullptr ? idle_->deadline() : deadline);
}

void timeout_timer::throw_timed_out(const wait& inner) { throw timed_out("timed out waiting for " + inner.describe()); }

}  // namespace gyre::detail
