// Carries out what an SQE describes with ordinary system calls.
#pragma once

#include <liburing.h>

#include <cstdint>

namespace gyre::detail {

/// What came of trying a request on a thread that must not block.
struct attempt {
  enum class verdict : std::uint8_t {
    ended,       ///< `result` is what its CQE would hold.
    not_ready,   ///< Try again after one of `awaited_events`.
    would_block  ///< Only `call_blocking` can do it.
  };

  verdict outcome = verdict::ended;
  int result = 0;
};

/// What a request's file is, if there is no need to ask the kernel.
enum class known_as : std::uint8_t { nothing, stream, cached_file };

/// Never blocks. It may shorten a write that is left to `call_blocking`, so that the call ends whatever the reader
/// does.
attempt try_without_blocking(io_uring_sqe& sqe, known_as known = known_as::nothing) noexcept;

/// Gives a count or a descriptor, or a negated `errno`.
int call_blocking(const io_uring_sqe& sqe) noexcept;

/// Whether ordinary system calls can carry out a request, and it is better that they do than a ring.
/// On a `hosted` loop that holds for all that may wait.
bool is_better_done_plainly(const io_uring_sqe& sqe, bool hosted) noexcept;

/// The `poll` events that let a request go on, beside errors and hang-ups.
std::uint32_t awaited_events(const io_uring_sqe& sqe) noexcept;

}  // namespace gyre::detail
