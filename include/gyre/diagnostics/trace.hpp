#pragma once

#include <gyre/io/path_text.hpp>

#include <cstddef>
#include <string>

namespace gyre {

/// Starts recording what every loop runs, in place of any earlier trace. For any thread, at any time.
///
/// The latest `max_events` are kept, at about 100 bytes each. Each resumption is one, and so is each spawn or switch.
/// Throws: `std::invalid_argument` unless `max_events` is between 1 and 100 million.
void start_trace(std::size_t max_events = 200'000);

/// Stops recording, and gives the trace as JSON in the Chrome trace format, which Perfetto opens.
/// Throws: `std::logic_error` if no trace is being taken.
[[nodiscard]] std::string stop_trace();

/// The same, into a file. It blocks. Throws: `std::system_error`; if the file cannot be opened, the trace goes on.
void save_trace(const path_text& path);

}  // namespace gyre
