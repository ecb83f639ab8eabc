#pragma once

#include <cstdint>

namespace gyre {

/// What a task at a fixed rate does when it has fallen behind.
enum class missed_runs : std::uint8_t {
  make_up,  ///< It runs back to back until it has caught up.
  skip,     ///< It goes on at the next deadline that is still to come.
};

}  // namespace gyre
