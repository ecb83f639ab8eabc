// The default destination of the log, which never makes its caller wait for a reader.
//
// A line is written at once where that cannot block. Otherwise it joins a bounded queue, which a thread of its own
// writes out; lines that do not fit are counted, and the count takes their place.
#pragma once

#include <string_view>

namespace gyre::detail {

void write_to_standard_error(std::string_view message) noexcept;

/// Waits until the queue is empty, or its reader has taken nothing for a few seconds. Also called at exit.
void flush_standard_error() noexcept;

}  // namespace gyre::detail
