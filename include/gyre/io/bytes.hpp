#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

namespace gyre {
namespace detail {

template <class R>
using element_of = typename decltype(std::span(std::declval<R&>()))::element_type;

template <class R>
concept byte_range = sizeof(element_of<R>) == 1 && std::is_trivially_copyable_v<element_of<R>>;

}  // namespace detail

/// A parameter for bytes to write: any contiguous range of `std::byte`, `char` or the like, or a C string.
/// It only refers to them.
class const_bytes : public std::span<const std::byte> {
 public:
  const_bytes() = default;

  template <detail::byte_range R>
  const_bytes(const R& range) noexcept : span(std::as_bytes(std::span(range))) {}

  /// Of a C string, the final zero is left out.
  const_bytes(const char* text) noexcept : const_bytes(std::string_view(text)) {}
};

/// A parameter for a buffer to read into: any contiguous, writable range of `std::byte`, `char` or the like.
class mutable_bytes : public std::span<std::byte> {
 public:
  mutable_bytes() = default;

  template <detail::byte_range R>
    requires(!std::is_const_v<detail::element_of<R>> && !std::is_same_v<std::remove_cvref_t<R>, mutable_bytes>)
  mutable_bytes(R&& range) noexcept : span(std::as_writable_bytes(std::span(range))) {
    static_assert(std::ranges::borrowed_range<R>,
                  "a temporary cannot be read into, because it may be gone before the read ends; name the buffer");
  }
};

/// Views bytes as text.
inline std::string_view as_text(const_bytes bytes) noexcept {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace gyre

template <>
inline constexpr bool std::ranges::enable_borrowed_range<gyre::const_bytes> = true;
template <>
inline constexpr bool std::ranges::enable_borrowed_range<gyre::mutable_bytes> = true;
