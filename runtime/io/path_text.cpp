#include <gyre/io/path_text.hpp>

#include <gyre/base/log.hpp>

#include <stdexcept>

namespace gyre {

std::string path_text::quoted() const { return detail::in_quotes(text_); }

// The kernel would stop at a zero byte, and so use another file than the one that the caller checked.
std::string_view path_text::checked(std::string_view text) {
  if (text.empty()) throw std::invalid_argument("the path is empty");
  if (text.find('\0') == std::string_view::npos) return text;
  throw std::invalid_argument("bad path " + detail::in_quotes(text) + ": it holds a zero byte");
}

}  // namespace gyre
