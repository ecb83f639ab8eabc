// How `F, args...` becomes one object.
//
// Calls record where they were made through a defaulted `std::source_location`, and that cannot follow a parameter
// pack. So each such call has two forms: one with four optional arguments and the location, and one with a pack, for
// longer lists, which goes without.
#pragma once

#include <gyre/core/task.hpp>

#include <source_location>
#include <tuple>
#include <type_traits>
#include <utility>

namespace gyre::detail {

/// An optional argument that was not given.
struct none {};

/// The location of a call. It is a type of its own so that a fifth argument is never taken for it.
struct call_site {
  call_site(std::source_location where = std::source_location::current()) noexcept : value(where) {}
  std::source_location value;
};

template <class... Args>
concept long_argument_list = sizeof...(Args) > 4;

/// A callable with copies of its arguments. They stay alive in it, so a coroutine may take them by reference.
template <class F, class... Args>
class bound_call {
 public:
  template <class G, class... Given>
  explicit bound_call(std::in_place_t /*tag*/, G&& function, Given&&... args)
      : function_(std::forward<G>(function)), args_(std::forward<Given>(args)...) {}

  /// Calls once, with `leading` before the stored arguments.
  template <class... Leading>
  decltype(auto) operator()(Leading&... leading) {
    static_assert(std::is_invocable_v<F, Leading&..., Args...>,
                  "the callable cannot take these arguments; they are copied, so wrap references in std::ref");
    return std::apply(
        [&](Args&... args) -> decltype(auto) {
          return std::apply(std::move(function_), std::forward_as_tuple(leading..., std::move(args)...));
        },
        args_);
  }

 private:
  F function_;
  std::tuple<Args...> args_;
};

template <class F, class... Args>
auto bind_all(F&& function, Args&&... args) {
  if constexpr (sizeof...(Args) == 0) {
    return std::decay_t<F>(std::forward<F>(function));
  } else {
    return bound_call<std::decay_t<F>, std::decay_t<Args>...>(std::in_place, std::forward<F>(function),
                                                              std::forward<Args>(args)...);
  }
}

/// `bind_all` of those among four optional arguments that were given. An awaitable passes through untouched.
template <class F, class A, class B, class C, class D>
decltype(auto) bind_given(F&& function, A&& a, B&& b, C&& c, D&& d) {
  if constexpr (std::is_same_v<A, none> && awaitable<F>) {
    return std::forward<F>(function);
  } else if constexpr (std::is_same_v<A, none>) {
    return bind_all(std::forward<F>(function));
  } else if constexpr (std::is_same_v<B, none>) {
    return bind_all(std::forward<F>(function), std::forward<A>(a));
  } else if constexpr (std::is_same_v<C, none>) {
    return bind_all(std::forward<F>(function), std::forward<A>(a), std::forward<B>(b));
  } else if constexpr (std::is_same_v<D, none>) {
    return bind_all(std::forward<F>(function), std::forward<A>(a), std::forward<B>(b), std::forward<C>(c));
  } else {
    return bind_all(std::forward<F>(function), std::forward<A>(a), std::forward<B>(b), std::forward<C>(c),
                    std::forward<D>(d));
  }
}

/// A callable whose result does nothing unless it is awaited. A future is not such a result.
template <class F>
concept asynchronous = task_type<std::invoke_result_t<F&>> || wait_type<std::invoke_result_t<F&>>;

template <class F>
struct outcome_of {
  using type = std::remove_cvref_t<std::invoke_result_t<F&>>;
};
template <asynchronous F>
struct outcome_of<F> {
  using type = awaited<std::invoke_result_t<F&>>;
};

/// What calling `F`, and awaiting that if need be, gives.
template <class F>
using outcome = typename outcome_of<F>::type;

}  // namespace gyre::detail
