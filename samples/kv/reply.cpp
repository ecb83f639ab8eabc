#include "reply.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace kv {
namespace {

void append_line(writer& output, std::string_view type, std::string_view text) {
  output.append(type);
  output.append(text);
  output.append("\r\n");
}

void append_number(writer& output, std::string_view type, auto number) {
  const fmt::format_int digits(number);
  append_line(output, type, {digits.data(), digits.size()});
}

void append(writer& output, std::int64_t number) { append_number(output, ":", number); }
void append(writer& output, array_of array) { append_number(output, "*", array.size); }
void append(writer& output, status line) { append_line(output, "+", line.text); }

void append(writer& output, const blob& value) {
  if (!value) return append_number(output, "$", -1);
  append_number(output, "$", value->size());
  append_line(output, "", *value);
}

/// An error may quote the client, whose text must not end the line.
void append(writer& output, error failure) {
  std::ranges::replace(failure.text, '\r', ' ');
  std::ranges::replace(failure.text, '\n', ' ');
  append_line(output, "-ERR ", failure.text);
}

}  // namespace

void append_reply(writer& output, const reply& answer) {
  std::visit([&](const auto& kind) { append(output, kind); }, answer);
}

}  // namespace kv
