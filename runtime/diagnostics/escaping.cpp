#include "diagnostics/escaping.hpp"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <cstdint>

namespace gyre::detail {
namespace {

/// The length of the well-formed UTF-8 sequence that `text` starts with, or 0.
std::size_t sequence_length(std::string_view text) {
  const auto lead = static_cast<std::uint8_t>(text.front());
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length == 0) return 1;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  char32_t point = lead & (0xffU >> length);
  for (const char each : text.substr(1, length - 1)) {
    const auto byte = static_cast<std::uint8_t>(each);
    if (std::countl_one(byte) != 1) return 0;
    point = point << 6 | (byte & 0x3fU);
  }
  constexpr std::array<char32_t, 5> least_of_length{0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = point >= 0xd800 && point <= 0xdfff;
  return point < least_of_length[length] || point > 0x10ffff || surrogate ? 0 : length;
}

std::string quote(std::string_view text, bool escape_all_controls) {
  std::string quoted = "\"";
  while (!text.empty()) {
    const std::size_t length = sequence_length(text);
    const char first = text.front();
    if (length == 0) {
      quoted += "\xef\xbf\xbd";
    } else if (first == '"' || first == '\\' || first == '\n') {
      quoted += {'\\', first == '\n' ? 'n' : first};
    } else if (escape_all_controls && static_cast<std::uint8_t>(first) < ' ') {
      quoted += fmt::format("\\u{:04x}", static_cast<int>(first));
    } else {
      quoted += text.substr(0, length);
    }
    text.remove_prefix(length == 0 ? 1 : length);
  }
  return quoted + '"';
}

}  // namespace

std::string as_json_string(std::string_view text) { return quote(text, true); }

std::string as_label_value(std::string_view text) { return quote(text, false); }

}  // namespace gyre::detail
