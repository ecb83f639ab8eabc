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

/// Takes a header such as `$5\r\n` off the front of `text`, if it has all come.
std::optional<std::int64_t> take_length(std::string_view& text, const char* kind, std::size_t limit) {
  constexpr std::size_t longest = sizeof "$-9223372036854775808";
  std::size_t end = 1;
  while (end < text.size() && text[end] != '\r') {
    if (++end == longest) refuse_length(kind, limit);
  }
  if (end + line_end.size() > text.size()) return std::nullopt;
  const auto length = parse_integer(text.substr(1, end - 1));
  if (!length || std::cmp_greater(*length, limit) || text[end + 1] != '\n') refuse_length(kind, limit);
  text.remove_prefix(end + line_end.size());
  return length;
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
  if (letter == 'x' && text.size() >= 2 &&
      std::from_chars(text.data(), text.data() + 2, code, 16).ptr == text.data() + 2) {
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
  if (words_.size() > words_kept) *this = {};
  words_.clear();
  if (input.empty()) return 0;
  const bool is_array = input.front() == '*';
  if (!(is_array ? read_array(input) : read_inline(input))) return 0;

  const char* const source = is_array ? input.data() : unquoted_.data();
  for (const extent& word : extents_) words_.emplace_back(source + word.start, word.size);
  extents_.clear();
  return std::exchange(position_, 0);
}

bool command_reader::read_array(std::string_view input) {
  std::string_view rest = input.substr(position_);
  if (position_ == 0) {
    const auto count = take_length(rest, "multibulk", max_words);
    if (!count) return false;
    announced_ = static_cast<std::size_t>(std::max<std::int64_t>(*count, 0));
  }
  while (true) {
    position_ = input.size() - rest.size();
    if (extents_.size() == announced_) return true;
    if (rest.empty()) return false;
    if (rest.front() != '$') throw protocol_error(fmt::format("expected '$', got '{}'", rest.front()));
    const auto length = take_length(rest, "bulk", max_word_size);
    if (!length) return false;
    if (*length < 0) refuse_length("bulk", max_word_size);

    const extent word{input.size() - rest.size(), static_cast<std::size_t>(*length)};
    const std::size_t taken = word.size + line_end.size();
    if (word.start + taken > max_command_size) {
      throw protocol_error(fmt::format("too big request; at most {} bytes are allowed", max_command_size));
    }
    if (rest.size() < taken) return false;
    if (!rest.substr(word.size).starts_with(line_end)) throw protocol_error("expected CRLF after a bulk string");
    extents_.push_back(word);
    rest.remove_prefix(taken);
  }
}

bool command_reader::read_inline(std::string_view input) {
  position_ = std::min(input.find('\n', position_), input.size());
  if (position_ > max_inline_size) {
    throw protocol_error(fmt::format("too big inline request; at most {} bytes are allowed", max_inline_size));
  }
  if (position_ == input.size()) return false;

  unquoted_.clear();
  for (std::string_view line = input.substr(0, position_++); !line.empty();) {
    if (at_word_end(line)) {
      line.remove_prefix(1);
    } else {
      const std::size_t start = unquoted_.size();
      take_word(line, unquoted_);
      extents_.push_back({start, unquoted_.size() - start});
    }
  }
  return true;
}

}  // namespace kv
