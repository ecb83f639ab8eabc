#pragma once

#include <gyre/stream/stream.hpp>

#include <cstddef>
#include <optional>

namespace gyre {

/// For `buffered_reader`.
struct reader_options {
  /// The longest line, frame or count, and the most that `fill` adds to. The buffer stays within twice this, or within
  /// `buffer_size` if that is more.
  std::size_t max_size = std::size_t{1} << 20;

  /// The buffer starts at 4 KiB, on the first read, and doubles up to this while reads keep filling it.
  std::size_t buffer_size = std::size_t{64} << 10;

  /// Whether a stream that ends inside a line is an error. Otherwise the rest is the last line, as in a text file.
  /// By default it is an error on a connection, which is any `stream` but a `pipe_stream`.
  std::optional<bool> require_delimiter = std::nullopt;
};

}  // namespace gyre
