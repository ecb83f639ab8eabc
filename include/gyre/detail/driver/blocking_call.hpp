#pragma once

#include <gyre/detail/base/list.hpp>

#include <cstdint>

namespace gyre::detail {

/// Each of these has a pool of blocking threads to itself, so that none can starve another.
enum class blocking_work : std::uint8_t { offloads, files, lookups };

/// Something for a pool of blocking threads to do. The list node is the pool's.
class blocking_call : public list_node {
 public:
  /// Does the work, on a thread of the pool.
  virtual void run_blocking() noexcept = 0;

  /// Hands the result back, without blocking. The thread already counts as free, so that a call made in answer does
  /// not start another. The pool does not touch the call afterwards.
  virtual void report() noexcept = 0;

 protected:
  blocking_call() = default;
  blocking_call(blocking_call&&) = default;
  ~blocking_call() = default;
};

}  // namespace gyre::detail
