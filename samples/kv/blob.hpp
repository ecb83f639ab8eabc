#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace kv {

/// A stored value, or none. It never changes, so a reply can take it to another loop.
///
/// A long value is shared. A short one, such as a counter, is copied, which is cheaper than counting its owners and
/// needs no memory of its own.
class blob {
 public:
  blob() = default;
  explicit blob(std::string_view bytes) {
    if (bytes.size() >= short_.size()) {
      long_ = std::make_shared<const std::string>(bytes);
    } else {
      std::ranges::copy(bytes, short_.begin());
      short_.back() = static_cast<char>(bytes.size() + 1);
    }
  }

  explicit operator bool() const noexcept { return long_ || short_.back() != 0; }

  /// There must be a value.
  std::string_view operator*() const noexcept {
    return long_ ? *long_ : std::string_view(short_.data(), static_cast<std::size_t>(short_.back() - 1));
  }

 private:
  std::shared_ptr<const std::string> long_;
  std::array<char, 24> short_{};  ///< The last byte is one more than the size, or 0 if there is no short value.
};

}  // namespace kv
