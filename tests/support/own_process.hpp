// For tests that leave a mark on their process, or end it. Each call runs the current test again in a new process, with
// the same `GYRE_DRIVER`.
#pragma once

#include "support/child_process.hpp"

#include <optional>

namespace testing {

/// True only in the new process. The first one checks that the test passes there.
bool in_own_process();

/// Empty only in the new process. The first one is told how that ended.
std::optional<child_process::ending> ending_of_own_process();

}  // namespace testing
