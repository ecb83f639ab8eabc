#include "task/task_names.hpp"

#include <gyre/base/log.hpp>
#include <gyre/detail/executor/executor.hpp>

#include <fmt/core.h>

#include <string_view>

namespace gyre::detail {

spin_lock& task_names_lock() noexcept {
  static constinit spin_lock lock;
  return lock;
}

std::string task_name(const char* name) {
  if (is_own_name(name)) return name + 1;
  std::string text(name);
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
    if (text[at] != '(') continue;
    const std::string found = text.substr(start, at - start);
    const bool is_lambda = found.empty() || found.ends_with("operator") || text.find(")::<lambda") < text.find(" [") ||
                           text.find(")::(anonymous class)::operator") < text.find(" [");
    return is_lambda ? "lambda" : found;
  }
  return text.find("<lambda") != std::string::npos ? "lambda" : text;
}

std::string describe_running_work(const executor& loop) {
  const std::string place = place_of(loop.running_site());
  const spin_guard guard(task_names_lock());
  const char* name = loop.running_name();
  if (name == nullptr) return "the callable submitted at " + place;
  return fmt::format("task {}, spawned at {}", in_quotes(task_name(name)), place);
}

}  // namespace gyre::detail
