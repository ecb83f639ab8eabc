#pragma once

#include <cstdint>
#include <system_error>
#include <type_traits>

namespace gyre {

/// Why `try_send` or `try_receive` did nothing.
enum class channel_errc : std::uint8_t { full = 1, empty, closed };

/// Lets a `channel_errc` be compared with a `std::error_code`.
std::error_code make_error_code(channel_errc reason) noexcept;

}  // namespace gyre

template <>
struct std::is_error_code_enum<gyre::channel_errc> : std::true_type {};
