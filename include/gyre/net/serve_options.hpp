#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace gyre {

/// What a `serve` has done so far. Any thread may read it.
struct serve_stats {
  std::atomic<std::uint64_t> accepted{0};     ///< Connections that were given to a handler.
  std::atomic<std::uint64_t> active{0};       ///< Handlers that have not ended.
  std::atomic<std::uint64_t> peer_errors{0};  ///< Handlers that ended with their own client's reset or silence.
  std::atomic<std::uint64_t> failures{0};     ///< Handlers that ended with any other exception.
};

/// For `serve`.
struct serve_options {
  /// With this many handlers running, further connections wait in the kernel's backlog.
  std::size_t max_connections = 100'000;

  /// Where to count, if anywhere. It must outlive the `serve`.
  serve_stats* stats = nullptr;
};

}  // namespace gyre
