#pragma once

#include <gyre/detail/base/list.hpp>

#include <cstdint>

struct io_uring_sqe;

namespace gyre::detail {

/// One request to the kernel, as a driver sees it. The list node is the driver's while the request is in flight.
class operation : public list_node {
 public:
  /// Describes the request in a zeroed SQE. A driver may ask more than once.
  virtual void prepare(io_uring_sqe& sqe) noexcept = 0;

  /// Takes the CQE: a count or a descriptor, or a negated `errno`. The kernel has let go of all buffers.
  virtual void complete(int result, std::uint32_t flags) noexcept = 0;

  /// Tells the open file behind the request's descriptor from every other that has had, or will have, its number.
  /// Zero if that is unknown. A driver that knows may keep watching the file between requests.
  [[nodiscard]] virtual std::uint64_t file_identity() const noexcept { return 0; }

  /// Whether that is known to be a regular file that is read through the page cache, which saves a driver asking.
  [[nodiscard]] virtual bool is_on_cached_file() const noexcept { return false; }

 protected:
  operation() = default;
  operation(operation&&) = default;
  ~operation() = default;
};

}  // namespace gyre::detail
