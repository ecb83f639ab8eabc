#pragma once

#include <gyre/task/task.hpp>

namespace gyre::detail {

/// Runs the last send of a stream that has been closed. That may be on any thread, and its loop may be about to end, so
/// all such sends share a loop of their own, which lasts as long as there is one. Throws: why that cannot start.
void linger(task<> last_send);

}  // namespace gyre::detail
