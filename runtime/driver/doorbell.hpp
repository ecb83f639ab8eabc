#pragma once

namespace gyre::detail {

/// Posts an empty completion to a ring from any other thread, with `IORING_OP_MSG_RING`.
///
/// From Linux 6.13 one system call does it. Before that the message has to be submitted to a ring, so the process keeps
/// one for the purpose.
class doorbell {
 public:
  /// Finds out which way works by ringing once. Throws: `std::system_error` if neither does.
  explicit doorbell(int ring_fd);

  /// Tries until it succeeds, because a lost ring would leave the loop asleep for good.
  void ring() const noexcept;

 private:
  int ring_fd_;
  bool direct_;
};

}  // namespace gyre::detail
