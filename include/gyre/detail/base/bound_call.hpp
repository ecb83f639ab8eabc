// A callable with copies of its arguments.
//
// The copies stay alive in it, so a coroutine may take them by reference. An argument that needs converting first, such
// as a string literal for a `const std::string&`, is converted when it is stored: at the call, the result would be a
// temporary, and gone before a lazy task had started.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

namespace gyre::detail {

// The parameters of a callable, where they can be told. That of a member function starts with its object.
template <class R, class... P>
std::tuple<P...>* parameters_of(R (*)(P...));
template <class R, class C, class... P>
std::tuple<C*, P...>* parameters_of(R (C::*)(P...));
template <class R, class C, class... P>
std::tuple<C*, P...>* parameters_of(R (C::*)(P...) const);

/// The callable's parameter number `Index`, or `void` if that cannot be told.
template <class F, std::size_t Index>
constexpr auto parameter_at() {
  if constexpr (requires { parameters_of(std::declval<F>()); }) {
    using list = std::remove_pointer_t<decltype(parameters_of(std::declval<F>()))>;
    if constexpr (Index < std::tuple_size_v<list>) {
      return std::type_identity<std::tuple_element_t<Index, list>>();
    } else {
      return std::type_identity<void>();
    }
  } else if constexpr (requires { &F::operator(); }) {
    return parameter_at<decltype(&F::operator()), Index + 1>();
  } else {
    return std::type_identity<void>();
  }
}

/// Whether passing an `Arg` would bind the `Parameter` to a temporary. A `std::ref` converts to a real reference.
template <class Parameter, class Arg>
concept binds_to_temporary =
    std::is_reference_v<Parameter> && std::is_convertible_v<Arg, Parameter> &&
    !std::is_convertible_v<std::add_pointer_t<std::unwrap_reference_t<Arg>>, const std::remove_cvref_t<Parameter>*>;

template <class F, std::size_t Index, class Arg, class Parameter = typename decltype(parameter_at<F, Index>())::type>
using stored_argument = std::conditional_t<binds_to_temporary<Parameter, Arg>, std::remove_cvref_t<Parameter>, Arg>;

template <class F, class... Args>
class bound_call {
 public:
  template <class G, class... Given>
  explicit bound_call(std::in_place_t /*tag*/, G&& function, Given&&... args)
      : function_(std::forward<G>(function)), args_(std::forward<Given>(args)...) {}

  /// Calls once, with `leading` before the stored arguments, though after the object of a member function.
  template <class... Leading>
  decltype(auto) operator()(Leading&... leading) {
    if constexpr (std::is_member_pointer_v<F>) {
      return std::apply(
          [&](auto& object, auto&... rest) -> decltype(auto) { return call(object, leading..., std::move(rest)...); },
          args_);
    } else {
      return std::apply([&](Args&... args) -> decltype(auto) { return call(leading..., std::move(args)...); }, args_);
    }
  }

 private:
  template <class... All>
  decltype(auto) call(All&&... all) {
    static_assert(std::is_invocable_v<F, All...>,
                  "the callable cannot take these arguments; they are copied, so wrap references in std::ref");
    return std::apply(std::move(function_), std::forward_as_tuple(std::forward<All>(all)...));
  }

  F function_;
  std::tuple<Args...> args_;
};

/// Binds `args`. The call will be given `Leading` more before them.
template <std::size_t Leading = 0, class F, class... Args>
auto bind_all(F&& function, Args&&... args) {
  using callable = std::decay_t<F>;
  if constexpr (sizeof...(Args) == 0 && (Leading != 0 || requires(callable& plain) { plain(); })) {
    return callable(std::forward<F>(function));
  } else {
    return [&]<std::size_t... Index>(std::index_sequence<Index...> /*indices*/) {
      constexpr std::size_t first_shifted = std::is_member_pointer_v<callable> ? 1 : 0;
      using bound =
          bound_call<callable,
                     stored_argument<callable, Index + (Index < first_shifted ? 0 : Leading), std::decay_t<Args>>...>;
      // NOLINTNEXTLINE(modernize-avoid-c-arrays): a string literal is one
      return bound(std::in_place, std::forward<F>(function), std::forward<Args>(args)...);
    }(std::index_sequence_for<Args...>());
  }
}

}  // namespace gyre::detail
