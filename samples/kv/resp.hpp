// Reads the commands of the Redis protocol, RESP. It does no I/O, so it can be fuzzed on its own.
#pragma once

#include <cstddef>
#include <cstdint>
#include <forward_list>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace kv {

inline constexpr std::size_t max_word_size = std::size_t{32} << 20;
inline constexpr std::size_t max_command_size = std::size_t{64} << 20;
inline constexpr std::size_t max_inline_size = std::size_t{64} << 10;
inline constexpr std::size_t max_words = std::size_t{1} << 20;

/// A command's name and its arguments.
using words = std::span<const std::string_view>;

/// Input after which the start of the next command cannot be found.
struct protocol_error : std::runtime_error {
  using runtime_error::runtime_error;
};

/// Reads a number as strictly as Redis does: no plus sign, spaces or leading zeros.
std::optional<std::int64_t> parse_integer(std::string_view text) noexcept;

/// Reads arrays of bulk strings, as clients send them, and inline commands, as people type them.
class command_reader {
 public:
  /// Gives the size of the command at the front of `input`, or 0 if it has not all come. Then call again with the same
  /// bytes and more; they may have moved, and what has been read is not read again.
  ///
  /// Throws: `protocol_error`. A length that is over its limit is refused at its header.
  std::size_t read(std::string_view input);

  /// The command that was read, which is empty for a blank line. The list lasts until the next `read`.
  [[nodiscard]] words command() const noexcept { return words_; }

  /// The words of all commands so far stay valid until this is called, or until their input moves.
  void release() noexcept { unquoted_.clear(); }

 private:
  struct extent {
    std::size_t start;
    std::size_t size;
  };

  bool read_array(std::string_view input);
  bool read_inline(std::string_view input);

  std::size_t position_ = 0;  ///< How much of the command has been read.
  std::size_t announced_ = 0;
  std::vector<extent> extents_;
  std::vector<std::string_view> words_;
  std::forward_list<std::string> unquoted_;  ///< The words of inline commands, the latest first.
};

}  // namespace kv
