#include "resp.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

namespace kv {
namespace {

constexpr std::string_view line_end = "\r\n";
constexpr std::string_view spaces = " \t\r\v\f";

/// The lists of a command with more words than this are not kept for the next.
constexpr std::size_t words_kept = 4096;

[[noreturn]] void refuse_length(const char* kind, std::size_t limit) {
  throw protocol_error(fmt::format("invalid {} length; it must be a number up to {}", kind, limit));
}

/// A line such as `$5\r\n`. Its `size` is 0 if it has not all come.
struct header {
  std::int64_t length = 0;
  std::size_t size = 0;
};

header any_header_of(std::string_view text, const char* kind, std::size_t limit) {
  constexpr std::size_t longest = sizeof "$-9223372036854775808";
  std::size_t end = 1;
  while (end < text.size() && text[end] != '\r') {
    if (++end == longest) refuse_length(kind, limit);
  }
  if (end + line_end.size() > text.size()) return {};
  const auto length = parse_integer(text.substr(1, end - 1));
  if (!length || std::cmp_greater(*length, limit) || text[end + 1] != '\n') refuse_length(kind, limit);
  return {*length, end + line_end.size()};
}

/// Most lengths have one digit or two, and reading them is much of the work on a pipeline.
inline header header_of(std::string_view text, const char* kind, std::size_t limit) {
  if (text.size() >= 5 && text[1] >= '1' && text[1] <= '9') {
    if (text[2] == '\r' && text[3] == '\n') return {text[1] - '0', 4};
    if (text[2] >= '0' && text[2] <= '9' && text[3] == '\r' && text[4] == '\n') {
      return {(text[1] - '0') * 10 + text[2] - '0', 5};
    }
  }
  return any_header_of(text, kind, limit);
}

char take_char(std::string_view& text) {
  if (text.empty()) throw protocol_error("unbalanced quotes in request");
  const char first = text.front();
  text.remove_prefix(1);
  return first;
}

/// Takes what follows a backslash between double quotes.
char take_escape(std::string_view& text) {
  const char letter = take_char(text);
  unsigned char code = 0;
  const std::string_view digits = text.substr(0, 2);
  if (letter == 'x' && std::from_chars(digits.begin(), digits.end(), code, 16).ptr - digits.begin() == 2) {
    text.remove_prefix(2);
    return static_cast<char>(code);
  }
  const std::size_t known = std::string_view("nrtba").find(letter);
  return known == std::string_view::npos ? letter : "\n\r\t\b\a"[known];
}

bool at_word_end(std::string_view line) { return line.empty() || spaces.find(line.front()) != std::string_view::npos; }

/// Takes the rest of a word after its opening quote.
void take_quoted(std::string_view& line, char quote, std::string& into) {
  for (char next = take_char(line); next != quote; next = take_char(line)) {
    if (next == '\\' && (quote == '"' || line.starts_with(quote))) next = take_escape(line);
    into += next;
  }
  if (!at_word_end(line)) throw protocol_error("unbalanced quotes in request");
}

void take_word(std::string_view& line, std::string& into) {
  while (!at_word_end(line)) {
    const char next = take_char(line);
    if (next == '"' || next == '\'') return take_quoted(line, next, into);
    into += next;
  }
}

}  // namespace

std::optional<std::int64_t> parse_integer(std::string_view text) noexcept {
  if (text.size() > 1 && (text.starts_with('0') || text.starts_with("-0"))) return std::nullopt;
  std::int64_t number = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), number);
  return failure == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

std::size_t command_reader::read(std::string_view input) {
  if (words_.size() > words_kept) {
    words_ = decltype(words_)();
    extents_ = decltype(extents_)();
  }
  words_.clear();
  if (input.empty()) return 0;
  const bool is_array = input.front() == '*';
  if (!(is_array ? read_array(input) : read_inline(input))) return 0;

  const char* const source = is_array || extents_.empty() ? input.data() : unquoted_.front().data();
  for (const extent& word : extents_) words_.emplace_back(source + word.start, word.size);
  extents_.clear();
  return std::exchange(position_, 0);
}

bool command_reader::read_array(std::string_view input) {
  if (position_ == 0) {
    const header count = header_of(input, "multibulk", max_words);
    if (count.size == 0) return false;
    announced_ = static_cast<std::size_t>(std::max<std::int64_t>(count.length, 0));
    position_ = count.size;
  }
  while (extents_.size() < announced_) {
    if (position_ == input.size()) return false;
    if (input[position_] != '$') throw protocol_error(fmt::format("expected '$', got '{}'", input[position_]));
    const header bulk = header_of(input.substr(position_), "bulk", max_word_size);
    if (bulk.size == 0) return false;
    if (bulk.length < 0) refuse_length("bulk", max_word_size);

    const std::size_t start = position_ + bulk.size;
    const std::size_t end = start + static_cast<std::size_t>(bulk.length);
    const std::size_t next = end + line_end.size();
    if (next > max_command_size) {
      throw protocol_error(fmt::format("too big request; at most {} bytes are allowed", max_command_size));
    }
    if (next > input.size()) return false;
    if (input[end] != '\r' || input[end + 1] != '\n') throw protocol_error("expected CRLF after a bulk string");
    extents_.emplace_back(start, end - start);
    position_ = next;
  }
  return true;
}

bool command_reader::read_inline(std::string_view input) {
  position_ = std::min(input.find('\n', position_), input.size());
  if (position_ > max_inline_size) {
    throw protocol_error(fmt::format("too big inline request; at most {} bytes are allowed", max_inline_size));
  }
  if (position_ == input.size()) return false;

  std::string text;
  for (std::string_view line = input.substr(0, position_++); !line.empty();) {
    if (at_word_end(line)) {
      line.remove_prefix(1);
    } else {
      const std::size_t start = text.size();
      take_word(line, text);
      extents_.emplace_back(start, text.size() - start);
    }
  }
  if (!extents_.empty()) unquoted_.push_front(std::move(text));
  return true;
}

}  // namespace kv
