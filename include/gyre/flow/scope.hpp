#pragma once

#include <gyre/detail/flow/child_set.hpp>
#include <gyre/detail/flow/spawner.hpp>
#include <gyre/detail/future/job.hpp>

namespace gyre {
namespace detail {
class basic_scope_wait;
}

/// Starts children that end before `with_scope` returns. They inherit cancellation and `task_local` values.
class scope final : public detail::spawner {
 public:
  /// Cancels the function and all children, now and later. `with_scope` then returns as usual, unless it has to give a
  /// value and the function was cancelled before it had one, which throws `future_cancelled`.
  void cancel() noexcept { children_.cancel(); }

  // Gyre's own.
  explicit scope(detail::waiter parent) noexcept : parent_(parent) {}
  void launch(detail::spawned_strand& child) override;

 private:
  friend class detail::basic_scope_wait;

  detail::waiter parent_;
  detail::child_set children_{on_failure::cancel_siblings};
};

}  // namespace gyre
