#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace gyre::detail {

/// `text` without the white space around it.
inline std::string_view trimmed(std::string_view text) noexcept {
  constexpr std::string_view space = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
  return text.substr(0, text.find_last_not_of(space) + 1);
}

/// What is left to tell two texts apart, if they are to count as alike when they differ only in numbers.
inline std::string without_numbers(std::string text) {
  std::erase_if(text, [](char each) { return each >= '0' && each <= '9'; });
  return text;
}

/// ASCII only, so the locale has no say.
inline std::string lower_case(std::string_view text) {
  std::string lowered(text);
  for (char& each : lowered) {
    if (each >= 'A' && each <= 'Z') each = static_cast<char>(each - 'A' + 'a');
  }
  return lowered;
}

}  // namespace gyre::detail
