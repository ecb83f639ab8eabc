#pragma once

#include <cstdint>

namespace gyre {

/// What `wait_ready` waits for.
enum class interest : std::uint8_t { read = 1, write = 2, read_or_write = 3 };

/// `interest::read | interest::write` waits for either.
constexpr interest operator|(interest one, interest other) noexcept {
  return one == other ? one : interest::read_or_write;
}

/// What `wait_ready` found. After a hang-up or an error, whatever was asked for counts as ready, because the call would
/// not block.
struct readiness {
  bool readable = false;
  bool writable = false;
  bool hung_up = false;
  bool failed = false;
};

}  // namespace gyre
