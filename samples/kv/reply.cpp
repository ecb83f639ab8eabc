#include "reply.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace kv {
namespace {

// These two are inline so that the pieces of fixed length are copied without a call.
inline void append_line(writer& output, std::string_view type, std::string_view text) {
  output.append(type);
  output.append(text);
  output.append("\r\n");
}

inline void append_number(writer& output, char type, std::int64_t number) {
  if (number >= 0 && number <= 9) return output.append(std::array{type, static_cast<char>('0' + number), '\r', '\n'});
  const fmt::format_int digits(number);
  append_line(output, {&type, 1}, {digits.data(), digits.size()});
}

void append(writer& output, std::int64_t number) { append_number(output, ':', number); }
void append(writer& output, array_of array) { append_number(output, '*', static_cast<std::int64_t>(array.size)); }
void append(writer& output, status line) { append_line(output, "+", line.text); }

void append(writer& output, const blob& value) {
  if (!value) return append_number(output, '$', -1);
  append_number(output, '$', std::ssize(*value));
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
