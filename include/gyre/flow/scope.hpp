#pragma once

#include <gyre/core/call.hpp>
#include <gyre/core/compiler_faults.hpp>
#include <gyre/core/job.hpp>
#include <gyre/flow/child_set.hpp>
#include <gyre/flow/spawner.hpp>

#include <optional>
#include <type_traits>
#include <utility>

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

namespace detail {

/// The body is one more child of the scope, whose result is kept.
class basic_scope_wait : public children_wait {
 public:
  static constexpr bool runs_tasks = true;

  bool start(waiter who) { return begin(who, false); }
  bool skip(waiter who) {
    if (!who.cancel_requested()) return begin(who, true);
    mark_skipped();
    return true;
  }

 protected:
  basic_scope_wait() noexcept : children_wait(nullptr) {}
  basic_scope_wait(basic_scope_wait&& /*not started*/) noexcept : basic_scope_wait() {}
  ~basic_scope_wait();

  [[nodiscard]] spawned_strand& body() const noexcept { return *body_; }

 private:
  virtual spawned_strand* make_body(executor& loop, std::source_location site, scope& children) = 0;

  bool begin(waiter who, bool already_cancelled);

  std::optional<scope> scope_;
  spawned_strand* body_ = nullptr;
};

template <class F>
class [[nodiscard]] scope_wait final : public basic_scope_wait {
  struct call_body {
    decltype(auto) operator()() const { return (*function)(*children); }
    F* function;
    scope* children;
  };

 public:
  explicit scope_wait(F function) : function_(std::move(function)) {}

  outcome<call_body> take() {
    children_wait::take();
    if constexpr (!std::is_void_v<outcome<call_body>>) return body().template take<outcome<call_body>>();
  }

 private:
  spawned_strand* make_body(executor& loop, std::source_location site, scope& children) override {
    return make_strand(loop, site, call_body{&function_, &children});
  }

  F function_;
};

}  // namespace detail

/// Calls `function(scope, args...)`, awaits it if it returns a task, and then waits for all that was spawned on the
/// scope. Gives the function's value. The first failure, the function's included, cancels the rest and is rethrown.
///
/// The callable and its arguments live until the last child has ended, and so do the caller's locals. The function's
/// own locals do not: what children refer to belongs outside it. Memory follows the children that are live.
///
/// Cancellation: cancels the function and the children, and waits for them. It throws `cancelled` if that cut any of
/// them short.
/// Throws: `future_cancelled` if the shutdown of another loop cancelled a child, which also cancels the rest.
/// Returns: `wait<R>`.
template <class F, class... Args>
auto with_scope(F&& function, Args&&... args) {
  detail::refuse_if_fragile<F>();
  detail::refuse_if_fragile_argument<Args...>();
  return detail::scope_wait(detail::bind_all<1>(std::forward<F>(function), std::forward<Args>(args)...));
}

}  // namespace gyre
