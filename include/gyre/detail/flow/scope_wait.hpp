#pragma once

#include <gyre/detail/flow/child_set.hpp>
#include <gyre/detail/future/job.hpp>
#include <gyre/detail/task/call.hpp>
#include <gyre/flow/scope.hpp>

#include <optional>
#include <type_traits>
#include <utility>

namespace gyre::detail {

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

}  // namespace gyre::detail
