#pragma once

#include <gyre/detail/memory/pool.hpp>

#include <concepts>
#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

namespace gyre::detail {

template <class Signature>
class unique_function;

/// Owns any callable, move-only ones too, which `std::function` cannot.
template <class R, class... Args>
class unique_function<R(Args...)> {
 public:
  unique_function() = default;
  unique_function(std::nullptr_t) noexcept {}

  template <class F>
    requires(!std::same_as<std::decay_t<F>, unique_function> && std::invocable<std::decay_t<F>&, Args...>)
  unique_function(F&& function) : target_(new holder<std::decay_t<F>>(std::in_place, std::forward<F>(function))) {}

  explicit operator bool() const noexcept { return target_ != nullptr; }
  R operator()(Args... args) const { return target_->call(std::forward<Args>(args)...); }

 private:
  struct callable : pooled_object {
    virtual ~callable() = default;
    virtual R call(Args... args) = 0;
  };

  template <class F>
  struct holder final : callable {
    template <class Given>
    holder(std::in_place_t /*tag*/, Given&& given) : function(std::forward<Given>(given)) {}
    R call(Args... args) override { return static_cast<R>(function(std::forward<Args>(args)...)); }
    F function;
  };

  std::unique_ptr<callable> target_;
};

}  // namespace gyre::detail
