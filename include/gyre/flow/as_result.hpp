#pragma once

#include <gyre/core/as_wait.hpp>
#include <gyre/core/result.hpp>

#include <system_error>
#include <type_traits>
#include <utility>

namespace gyre {
namespace detail {

template <class Inner>
class [[nodiscard]] result_wait final : public wrapping_wait<Inner> {
  using outcome_type = result<std::remove_cvref_t<wait_value<Inner>>>;

 public:
  explicit result_wait(Inner&& child) : wrapping_wait<Inner>(std::move(child)) {}

  [[nodiscard]] std::error_code error() const noexcept { return {}; }

  outcome_type take() {
    if (const std::error_code failure = error_of(this->inner())) return outcome_type::failure(failure);
    try {
      return outcome_type(std::in_place, without_moving([this] { return take_non_void(this->inner()); }));
    } catch (const std::system_error& failure) {
      return outcome_type::failure(failure.code());
    }
  }
};

}  // namespace detail

/// Gives a `result` in place of throwing a `std::system_error` or `channel_closed`. Other exceptions pass through.
/// For plain I/O, with or without a timeout, nothing is thrown on the way.
///
/// Cancellation: passes to the child, and still throws `cancelled`.
/// Returns: `wait<result<awaited<A>>>`.
template <detail::awaitable A>
auto as_result(A&& awaitable) {
  return detail::result_wait<detail::wait_for_type<A>>(detail::as_wait(std::forward<A>(awaitable)));
}

}  // namespace gyre
