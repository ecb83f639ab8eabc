#pragma once

#include <concepts>
#include <cstdint>

namespace gyre::detail {

/// Tells connections apart, so that a failure can name the one that it came from.
enum class connection_id : std::uint32_t { none };  // NOLINT(performance-enum-size): the others have no names

template <class Stream>
connection_id connection_of(const Stream& stream) noexcept {
  if constexpr (requires {
                  { stream.connection() } -> std::same_as<connection_id>;
                }) {
    return stream.connection();
  } else {
    return connection_id::none;
  }
}

}  // namespace gyre::detail
