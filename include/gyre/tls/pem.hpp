#pragma once

#include <gyre/io/path_text.hpp>

#include <string>
#include <utility>

namespace gyre {

/// Certificates or a private key in PEM form, with where they came from, so that an error can say which is wrong.
class pem {
 public:
  /// Nothing given.
  pem() = default;

  /// Reads the file now, and blocks while it does. Throws: `std::system_error`, also for a file over 16 MiB.
  [[nodiscard]] static pem from_file(const path_text& path);

  /// Takes text that is in memory already.
  [[nodiscard]] static pem from_text(std::string text) { return {std::move(text), "the given text"}; }

  /// False only if nothing was given. An empty file counts as given, and is refused where it is used.
  explicit operator bool() const noexcept { return !origin_.empty(); }

  /// The content, and where it came from.
  [[nodiscard]] const std::string& text() const noexcept { return text_; }
  [[nodiscard]] const std::string& origin() const noexcept { return origin_; }

 private:
  pem(std::string text, std::string origin) noexcept : text_(std::move(text)), origin_(std::move(origin)) {}

  std::string text_;
  std::string origin_;
};

}  // namespace gyre
