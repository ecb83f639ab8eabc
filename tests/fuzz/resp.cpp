// Fuzzes gyre-kv's reader. How the input is cut up must not matter, and commands must survive being written and read.

#include "kv/resp.hpp"

#include <cstdlib>

namespace {

struct transcript {
  std::vector<std::vector<std::string>> commands;
  std::string error;

  bool operator==(const transcript&) const = default;
};

transcript read_in_pieces(std::string_view input, std::size_t piece_size) {
  transcript seen;
  kv::command_reader reader;
  std::string unread;
  try {
    for (std::size_t start = 0; start < input.size(); start += piece_size) {
      unread += input.substr(start, piece_size);
      while (true) {
        // A block of its own and of the exact size, so that ASan sees a stale view or a read past the end.
        const std::vector<char> moved(unread.begin(), unread.end());
        const std::size_t size = reader.read({moved.data(), moved.size()});
        if (size > moved.size()) std::abort();
        if (size == 0) break;
        seen.commands.emplace_back(reader.command().begin(), reader.command().end());
        unread.erase(0, size);
        if (size % 2 == 0) reader.release();
      }
    }
  } catch (const kv::protocol_error& failure) {
    seen.error = failure.what();
  }
  return seen;
}

std::string as_arrays(const transcript& seen) {
  std::string text;
  for (const auto& command : seen.commands) {
    text += "*" + std::to_string(command.size()) + "\r\n";
    for (const std::string& word : command) text += "$" + std::to_string(word.size()) + "\r\n" + word + "\r\n";
  }
  return text;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  const transcript whole = read_in_pieces(input, size);
  if (read_in_pieces(input, 1 + size % 7) != whole) std::abort();

  const std::string written = as_arrays(whole);
  if (read_in_pieces(written, written.size()) != transcript{whole.commands, ""}) std::abort();

  if (const auto number = kv::parse_integer(input); number && std::to_string(*number) != input) std::abort();
  return 0;
}
