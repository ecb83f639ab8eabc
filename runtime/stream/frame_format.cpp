#include <gyre/stream/frame_format.hpp>

#include <fmt/core.h>

#include <stdexcept>

namespace gyre::detail {
namespace {

/// How far to the left the byte at `index` of a prefix stands in the length.
unsigned shift_of(frame_format format, unsigned index) noexcept {
  return 8 * (format.byte_order == std::endian::big ? format.prefix_size - 1U - index : index);
}

}  // namespace

void validate(frame_format format) {
  if (format.prefix_size >= 1 && format.prefix_size <= 8) return;
  throw std::invalid_argument(fmt::format("prefix_size is {}; it must be between 1 and 8", format.prefix_size));
}

std::uint64_t decode_length(frame_format format, std::string_view bytes) noexcept {
  std::uint64_t length = 0;
  for (unsigned index = 0; index < format.prefix_size; ++index) {
    length |= std::uint64_t{static_cast<unsigned char>(bytes[index])} << shift_of(format, index);
  }
  return length;
}

std::array<char, 8> encode_length(frame_format format, std::size_t length) {
  validate(format);
  const std::uint64_t wide = length;
  if (format.prefix_size < 8 && wide >> (8 * format.prefix_size) != 0) {
    throw std::invalid_argument(
        fmt::format("a frame of {} bytes does not fit a prefix_size of {}; use a larger one, or split the frame",
                    length, format.prefix_size));
  }
  std::array<char, 8> prefix{};
  for (unsigned index = 0; index < format.prefix_size; ++index) {
    prefix[index] = static_cast<char>(wide >> shift_of(format, index));
  }
  return prefix;
}

}  // namespace gyre::detail
