// Every g++ 12 destroys the members of an aggregate twice if that is made inside a `co_await` expression, and the same
// goes for the captures of a lambda. No library can repair that, so on that compiler Gyre refuses the code.
#pragma once

#include <type_traits>

namespace gyre::detail {

#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ < 13
inline constexpr bool destroys_temporaries_twice = true;
#else
inline constexpr bool destroys_temporaries_twice = false;
#endif

template <class T>
concept aggregate_or_closure =
    std::is_aggregate_v<T> || (!std::is_move_assignable_v<T> && requires { &T::operator(); });

/// Whether an `A&&` may have been made in place, and would then be destroyed twice.
template <class A>
concept fragile_argument =
    destroys_temporaries_twice && !std::is_lvalue_reference_v<A> && std::is_class_v<std::remove_cvref_t<A>> &&
    !std::is_trivially_destructible_v<std::remove_cvref_t<A>> && aggregate_or_closure<std::remove_cvref_t<A>>;

/// For a call that takes `Args&&...` and is nearly always awaited in place.
template <class... Args>
constexpr void refuse_if_fragile_argument() noexcept {
  static_assert(!(fragile_argument<Args> || ...),
                "g++ 12 destroys an aggregate's members or a lambda's captures twice when it is written inside a "
                "co_await, so this call takes no such argument that is an rvalue. Name it first and pass it by name, "
                "or give its type a constructor. See docs/compilers.md.");
}

/// What such a call returns if it can be used apart from the `co_await`. Only a variable sheds the `const`.
template <class Wait, class... Args>
using guarded_wait = std::conditional_t<(fragile_argument<Args> || ...), const Wait, Wait>;

template <class Wait>
constexpr void refuse_if_guarded() noexcept {
  static_assert(!destroys_temporaries_twice || !std::is_const_v<Wait>,
                "g++ 12 destroys an aggregate's members twice when it is written inside a co_await, so a send of one "
                "that is an rvalue cannot be used in place. Write emplace(members...), or store the send first: auto "
                "sending = channel.send(...); co_await sending;. See docs/compilers.md.");
}

}  // namespace gyre::detail
