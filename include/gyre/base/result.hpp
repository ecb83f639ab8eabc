#pragma once

#include <gyre/base/errors.hpp>
#include <gyre/detail/base/non_void.hpp>

#include <optional>
#include <system_error>
#include <type_traits>
#include <utility>

namespace gyre {

/// A value, or the error code that says why there is none.
template <class T = void>
class [[nodiscard]] result {
  using stored = detail::non_void<T>;

 public:
  /// A success, or a failure with its cause.
  result()
    requires std::is_void_v<T>
      : value_(std::in_place) {}
  result(stored value) : value_(std::move(value)) {}
  result(std::error_code error) noexcept
    requires(!std::is_same_v<T, std::error_code>)
      : result(std::nullopt, error) {}

  /// A failure, also where `T` is itself an error code.
  static result failure(std::error_code error) noexcept { return result(std::nullopt, error); }

  /// Whether it is a success.
  [[nodiscard]] bool has_value() const noexcept { return value_.has_value(); }
  explicit operator bool() const noexcept { return has_value(); }

  /// The cause of the failure, or the empty code if there is a value.
  [[nodiscard]] std::error_code error() const noexcept {
    return category_ == nullptr ? std::error_code() : std::error_code(code_, *category_);
  }

  /// The value. Throws: `std::system_error` if there is none.
  stored& value() & { return checked(*this); }
  const stored& value() const& { return checked(*this); }  // NOLINT(modernize-use-nodiscard): also called to throw
  stored value() && { return std::move(checked(*this)); }
  stored& operator*() & { return value(); }
  const stored& operator*() const& { return value(); }
  stored operator*() && { return std::move(value()); }
  stored* operator->() { return &value(); }
  const stored* operator->() const { return &value(); }

  /// The value, or `other` if there is none.
  [[nodiscard]] stored value_or(stored other) const& { return value_.value_or(std::move(other)); }
  [[nodiscard]] stored value_or(stored other) && { return std::move(value_).value_or(std::move(other)); }

  // Gyre's own.
  template <class Source>
  result(std::in_place_t /*tag*/, Source&& source) : value_(std::in_place, std::forward<Source>(source)) {}

 private:
  result(std::nullopt_t /*no value*/, std::error_code error) noexcept
      : code_(error.value()), category_(&error.category()) {}

  static auto& checked(auto& self) {
    if (!self.value_) detail::throw_no_value(self.error());
    return *self.value_;
  }

  std::optional<stored> value_;
  // Even an empty `std::error_code` costs a call into the standard library, which a success should not.
  int code_ = 0;
  const std::error_category* category_ = nullptr;
};

}  // namespace gyre
