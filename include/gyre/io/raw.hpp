// Waits on what Gyre does not own or wrap.
#pragma once

#include <gyre/detail/future/compiler_faults.hpp>
#include <gyre/detail/io/raw_waits.hpp>
#include <gyre/io/readiness.hpp>

#include <string>
#include <utility>

namespace gyre {

/// Waits until a descriptor that another library owns is ready, and gives its `readiness`. The descriptor is not
/// changed, and must stay open until the wait has ended.
///
/// Cancellation: safe; it consumes nothing.
/// Throws: `std::system_error`.
inline detail::ready_wait wait_ready(int fd, interest wanted) noexcept { return {fd, wanted}; }

/// Calls `prepare(io_uring_sqe&)` at once, to fill in a zeroed SQE with liburing. Awaiting submits it, and gives the
/// result of its completion.
/// `action` names it in errors and dumps. What it points to must last until the wait has ended.
/// The epoll driver carries out only the operations that Gyre itself uses.
///
/// Cancellation: asks the kernel to stop, and waits for the completion. A result that it still gives is returned.
/// Throws: `std::system_error` for a negative result; `std::invalid_argument`, from the call, for a request that does
/// not have exactly one completion of its own, such as a multishot, zero-copy or linked one.
template <class Prepare>
detail::ring_wait ring_operation(std::string action, Prepare&& prepare) {
  detail::refuse_if_fragile<Prepare>();
  return {std::move(action), [&prepare](io_uring_sqe& sqe) { prepare(sqe); }, detail::ring_wait::author::user};
}

}  // namespace gyre
