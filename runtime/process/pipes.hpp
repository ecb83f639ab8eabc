#pragma once

#include <gyre/process/pipe.hpp>
#include "os/unique_fd.hpp"

#include <string>

namespace gyre::detail {

/// Both are blocking and close-on-exec, and neither has the number of a standard stream.
struct raw_pipe {
  unique_fd reader;
  unique_fd writer;
};

/// Throws: `std::system_error`.
raw_pipe open_pipe();

/// Wraps an end that no other process has, and makes it non-blocking.
pipe_stream own_pipe_end(unique_fd end, std::string name);

}  // namespace gyre::detail
