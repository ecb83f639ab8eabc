#pragma once

#include <concepts>
#include <string>
#include <string_view>

namespace gyre {

/// A parameter for a path: any string, or a `std::filesystem::path`. It holds a copy.
class path_text {
 public:
  /// Throws: `std::invalid_argument` if it is empty or holds a zero byte.
  template <std::convertible_to<std::string_view> Text>
  path_text(const Text& text) : text_(checked(text)) {}

  template <class Path>
    requires requires(const Path& path) { std::string_view(path.native()); }
  path_text(const Path& path) : text_(checked(path.native())) {}

  /// The path, as it was given.
  [[nodiscard]] const std::string& text() const noexcept { return text_; }
  [[nodiscard]] const char* c_str() const noexcept { return text_.c_str(); }

  /// In quotes, for messages.
  [[nodiscard]] std::string quoted() const;

 private:
  static std::string_view checked(std::string_view text);

  std::string text_;
};

}  // namespace gyre
