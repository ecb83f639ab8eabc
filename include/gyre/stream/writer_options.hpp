#pragma once

#include <gyre/stream/stream.hpp>

#include <cstddef>

namespace gyre {

/// For `buffered_writer`.
struct writer_options {
  /// `write` waits for the stream rather than buffer more than this. Memory is taken only as it is needed.
  std::size_t buffer_size = std::size_t{64} << 10;
};

}  // namespace gyre
