#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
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
    if (bytes.size() > short_.size()) {
      long_ = std::make_shared<const std::string>(bytes);
    } else {
      std::ranges::copy(bytes, short_.begin());
      short_size_ = static_cast<std::uint8_t>(bytes.size());
    }
  }

  explicit operator bool() const noexcept { return long_ || short_size_ != not_short; }

  /// There must be a value.
  std::string_view operator*() const noexcept { return long_ ? *long_ : std::string_view(short_.data(), short_size_); }

 private:
  static constexpr std::uint8_t not_short = 0xff;

  std::shared_ptr<const std::string> long_;
  std::array<char, 23> short_{};
  std::uint8_t short_size_ = not_short;
};

}  // namespace kv
