#include "syntax.hpp"

#include <algorithm>

namespace http {
namespace {

bool is_space(char each) noexcept { return each == ' ' || each == '\t'; }
bool is_digit(char each) noexcept { return each >= '0' && each <= '9'; }
bool is_letter(char each) noexcept { return (each >= 'a' && each <= 'z') || (each >= 'A' && each <= 'Z'); }

std::string_view trimmed(std::string_view text) noexcept {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

bool has_only_letters_digits_and(std::string_view others, std::string_view text) noexcept {
  return std::ranges::all_of(text, [others](char each) {
    return is_letter(each) || is_digit(each) || std::ranges::find(others, each) != others.end();
  });
}

/// Removes what comes before `separator`, and that too, from `text`.
std::string_view take_until(char separator, std::string_view& text) noexcept {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return part;
}

}  // namespace

bool same_word(std::string_view given, std::string_view word) noexcept {
  const auto lowered = [](char each) { return is_letter(each) ? each | 0x20 : each; };
  return std::ranges::equal(trimmed(given), word, {}, lowered, lowered);
}

bool is_host(std::string_view value) noexcept {
  value = trimmed(value);
  std::string_view before_port = value;
  while (!before_port.empty() && is_digit(before_port.back())) before_port.remove_suffix(1);
  if (before_port.ends_with(':')) value = before_port.substr(0, before_port.size() - 1);
  if (value.size() > 2 && value.starts_with('[') && value.ends_with(']')) {
    return has_only_letters_digits_and(":.%-_~", value.substr(1, value.size() - 2));
  }
  return has_only_letters_digits_and(".-_~%!$&'()*+,;=", value);
}

std::string_view final_coding(std::string_view value) noexcept { return value.substr(value.rfind(',') + 1); }

int judge_request_line(std::string_view start) noexcept {
  start.remove_prefix(std::min(start.find_first_not_of("\r\n"), start.size()));
  const bool is_whole = start.find('\n') != std::string_view::npos;
  std::string_view line = take_until('\n', start);
  const std::string_view method = take_until(' ', line);
  if (method.empty() || !has_only_letters_digits_and("!#$%&'*+-.^_`|~", method)) return 400;
  if (!is_whole) return 0;
  const std::string_view target = take_until(' ', line);
  return !target.empty() && (line == "HTTP/1.1\r" || line == "HTTP/1.0\r") ? 501 : 400;
}

}  // namespace http
