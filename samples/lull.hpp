#pragma once

#include <gyre/task/task.hpp>

#include <functional>

namespace samples {

/// Awaits `work`, and cancels it once its loop is shutting down and a second has passed without traffic. This is how a
/// server drains when it cannot see where a request ends.
///
/// `had_traffic` says whether there has been any since it was last called.
gyre::task<> until_lull_in_shutdown(gyre::task<> work, std::function<bool()> had_traffic);

}  // namespace samples
