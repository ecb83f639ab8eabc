#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace bench {

/// A connection's buffer in the peers' echo servers. It starts small and doubles whenever a read fills it, so that one
/// server suits both many idle connections and large messages.
class echo_buffer {
 public:
  [[nodiscard]] std::span<char> room() {
    if (was_full_ && bytes_.size() < largest) bytes_.resize(2 * bytes_.size());
    return bytes_;
  }

  /// What a read of `size` bytes into `room()` brought.
  [[nodiscard]] std::span<const char> filled(std::size_t size) {
    was_full_ = size == bytes_.size();
    return {bytes_.data(), size};
  }

 private:
  static constexpr std::size_t smallest = 128;
  static constexpr std::size_t largest = std::size_t{256} << 10;

  std::vector<char> bytes_ = std::vector<char>(smallest);
  bool was_full_ = false;
};

}  // namespace bench
