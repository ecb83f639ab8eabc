#pragma once

#include <csignal>

namespace gyre::detail {

/// Keeps the calling thread's writes from raising SIGPIPE, for as long as it lives.
class sigpipe_blocker {
 public:
  sigpipe_blocker() noexcept {
    sigemptyset(&only_sigpipe_);
    sigaddset(&only_sigpipe_, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &only_sigpipe_, &before_);
    sigset_t pending;
    someone_elses_ =
        sigismember(&before_, SIGPIPE) == 1 && sigpending(&pending) == 0 && sigismember(&pending, SIGPIPE) == 1;
  }
  sigpipe_blocker(sigpipe_blocker&&) = delete;
  ~sigpipe_blocker() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

  /// Takes the signal away, after a write that may have raised it.
  void discard() const noexcept {
    const timespec at_once{};
    if (!someone_elses_) sigtimedwait(&only_sigpipe_, nullptr, &at_once);
  }

 private:
  sigset_t only_sigpipe_{};
  sigset_t before_{};
  bool someone_elses_ = false;
};

}  // namespace gyre::detail
