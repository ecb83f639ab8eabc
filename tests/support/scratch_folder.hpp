#pragma once

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <system_error>

namespace testing {

/// A new, empty folder, which is removed with all that it holds.
class scratch_folder {
 public:
  scratch_folder() : path_(std::filesystem::temp_directory_path() / "gyre-test-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) throw std::system_error(errno, std::system_category(), "make " + path_);
  }
  scratch_folder(scratch_folder&&) = delete;
  ~scratch_folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] std::string operator/(const std::string& name) const { return path_ + '/' + name; }

  /// Makes a file, and the folders above it, and gives its path.
  std::string write(const std::string& name, std::string_view content) const {  // NOLINT(modernize-use-nodiscard)
    const std::filesystem::path file = *this / name;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file, std::ios::binary) << content;
    return file;
  }

 private:
  std::string path_;
};

}  // namespace testing
