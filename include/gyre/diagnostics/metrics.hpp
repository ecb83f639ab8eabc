#pragma once

#include <string>

namespace gyre {

/// The `loop_stats` of every running loop, in Prometheus's text format, labelled with the loop's name. For any thread.
[[nodiscard]] std::string prometheus_text();

}  // namespace gyre
