#pragma once

#include <cstdint>

namespace gyre {

/// What a child's failure does.
enum class on_failure : std::uint8_t {
  log,              ///< It is logged, and the others go on.
  cancel_siblings,  ///< The first cancels the others, and is rethrown to whoever waits for them.
};

}  // namespace gyre
