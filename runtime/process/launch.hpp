#pragma once

#include <gyre/process/process.hpp>

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace gyre::detail {

struct launched {
  int id = 0;
  std::array<std::optional<pipe_stream>, 3> pipes;  ///< By the number of the child's stream.
};

/// Starts a program, which the caller must reap. Throws: as `process::start` does.
launched launch(const std::vector<std::string>& words, const process_options& options);

}  // namespace gyre::detail
