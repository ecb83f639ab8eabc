#pragma once

#include <type_traits>
#include <utility>
#include <variant>

namespace gyre::detail {

/// `std::monostate` stands for `void` wherever a value has to be stored.
template <class T>
using non_void = std::conditional_t<std::is_void_v<T>, std::monostate, T>;

template <class F>
non_void<std::remove_cvref_t<std::invoke_result_t<F>>> call_non_void(F&& function) {
  if constexpr (std::is_void_v<std::invoke_result_t<F>>) {
    std::forward<F>(function)();
    return {};
  } else {
    return std::forward<F>(function)();
  }
}

template <class F>
struct made_in_place {
  operator std::invoke_result_t<F&>() { return make(); }
  F make;
};

/// `make()`, as the argument of a constructor. A value whose move may throw is made where it is to stay, because such
/// a throw would lose it.
template <class F>
auto without_moving(F make) {
  if constexpr (std::is_nothrow_move_constructible_v<std::invoke_result_t<F&>>) {
    return make();
  } else {
    return made_in_place<F>{make};
  }
}

}  // namespace gyre::detail
