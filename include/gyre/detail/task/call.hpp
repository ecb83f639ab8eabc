// How `F, args...` becomes one object.
//
// Calls record where they were made through a defaulted `std::source_location`, and that cannot follow a parameter
// pack. So each such call has two forms: one with four optional arguments and the location, and one with a pack, for
// longer lists, which goes without.
#pragma once

#include <gyre/detail/base/bound_call.hpp>
#include <gyre/task/task.hpp>

#include <source_location>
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
