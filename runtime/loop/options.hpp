#pragma once

#include <gyre/loop/loop_options.hpp>

namespace gyre::detail {

// Each throws `std::invalid_argument` with the value and its range.

void check(const loop_options& options);
int checked_io_ratio(int percent);

}  // namespace gyre::detail
