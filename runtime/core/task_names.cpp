#include "core/task_names.hpp"

#include <string_view>

namespace gyre::detail {

spin_lock& task_names_lock() noexcept {
  static constinit spin_lock lock;
  return lock;
}

std::string function_name_in(const char* signature) {
  std::string text(signature);
  for (const std::string_view noise : {"(anonymous namespace)::", "{anonymous}::"}) {
    for (auto at = text.find(noise); at != std::string::npos; at = text.find(noise)) text.erase(at, noise.size());
  }
  // The name ends at the first parenthesis outside template arguments, and starts after the space before that.
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '<') ++depth;
    if (text[at] == '>') --depth;
    if (depth != 0) continue;
    if (text[at] == ' ') start = at + 1;
    if (text[at] == '(') return at == start ? "lambda" : text.substr(start, at - start);
  }
  return text;
}

}  // namespace gyre::detail
