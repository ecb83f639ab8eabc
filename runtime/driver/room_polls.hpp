#pragma once

#include <gyre/core/list.hpp>
#include <gyre/driver/operation.hpp>
#include "core/unique_fd.hpp"

#include <liburing.h>

#include <unordered_map>

namespace gyre::detail {

/// Mends io_uring's polls for room to write.
///
/// The kernel adds `POLLRDHUP` to every poll, so once a socket's peer has finished sending, a poll for room ends at
/// once although there is none. Such a poll is made again on an epoll descriptor that watches for room alone.
/// The operations that are tracked here are the ones that are `linked`.
class room_polls {
 public:
  void track_if_needed(operation& request, const io_uring_sqe& sqe) noexcept;

  /// A cancel request would miss a poll that is about to be made again.
  void note_cancel(operation& request) noexcept;

  /// Takes the completion of a tracked operation. Gives a descriptor to poll for reading in its name, or else -1, and
  /// then `result` is what to complete it with.
  int on_completion(operation& request, int& result) noexcept;

 private:
  list<operation> tracked_;
  std::unordered_map<const operation*, unique_fd> watchers_;
};

}  // namespace gyre::detail
