#pragma once

#include <gyre/base/result.hpp>
#include <gyre/detail/future/as_wait.hpp>

#include <system_error>
#include <type_traits>
#include <utility>

namespace gyre::detail {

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

}  // namespace gyre::detail
