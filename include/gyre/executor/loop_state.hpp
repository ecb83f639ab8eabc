#pragma once

#include <cstdint>

namespace gyre {

/// Where a loop is in its life. It only ever moves down this list, so states compare with `<`.
enum class loop_state : std::uint8_t {
  not_started,    ///< No thread and no ring yet; the first work starts them.
  started,        ///< Running.
  shutting_down,  ///< Draining: work is still accepted, and live tasks go on.
  shutdown,       ///< Work is refused; live tasks are cancelled and unwind.
  terminated,     ///< Nothing runs any more.
};

}  // namespace gyre
