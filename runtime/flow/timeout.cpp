#include <gyre/flow/timeout.hpp>

#include <gyre/base/errors.hpp>

namespace gyre::detail {

void timeout_timer::take_deadline() noexcept {
  if (idle_ != nullptr) idle_->touch();
  deadline = idle_ != nullptr ? idle_->deadline() : limit_.deadline();
}

void timeout_timer::watch(wait& inner, strand& line) noexcept {
  inner_ = &inner;
  line_ = &line;
  arm(line.loop(), *this, deadline);
}

void timeout_timer::expire(timer& self) noexcept {
  auto& timeout = static_cast<timeout_timer&>(self);
  if (timeout.idle_ != nullptr && timeout.idle_->deadline() > timeout.deadline) {
    return arm(timeout.line_->loop(), timeout, timeout.idle_->deadline());
  }
  timeout.expired_ = true;
  const silence_probe probe(*timeout.line_);
  timeout.inner_->cancel();
  timeout.silent_client_ = probe.silent_client();
}

std::string timeout_timer::describe(const wait& inner) const {
  if (!linked()) return inner.describe();
  return inner.describe() + ", timing out " + describe_deadline(idle_ != nullptr ? idle_->deadline() : deadline);
}

void timeout_timer::fail(const wait& inner) const {
  throw_timed_out("timed out waiting for " + inner.describe(), silent_client_);
}

}  // namespace gyre::detail
