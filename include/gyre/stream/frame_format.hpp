#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace gyre {

/// How the length in front of a frame is written. It counts the payload only.
struct frame_format {
  std::uint8_t prefix_size = 4;               ///< From 1 to 8 bytes.
  std::endian byte_order = std::endian::big;  ///< Of those bytes.
};

namespace detail {

/// Throws: `std::invalid_argument`.
void validate(frame_format format);

/// The length at the start of `bytes`, which hold a whole prefix.
std::uint64_t decode_length(frame_format format, std::string_view bytes) noexcept;

/// The prefix, at the start of the array. Throws: `std::invalid_argument`, also if the length does not fit.
std::array<char, 8> encode_length(frame_format format, std::size_t length);

}  // namespace detail
}  // namespace gyre
