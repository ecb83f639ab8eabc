#pragma once

#include <string>
#include <vector>

namespace gyre::detail {

/// Keeps messages back while a lock is held that the log's sink may need, and logs them when it is destroyed.
class held_log {
 public:
  /// Sends the calling thread's messages to `held` for as long as it lives.
  class diversion {
   public:
    explicit diversion(held_log& held) noexcept;
    diversion(diversion&&) = delete;
    ~diversion();
  };

  held_log() = default;
  held_log(held_log&&) = delete;
  ~held_log();

 private:
  std::vector<std::string> messages_;
};

}  // namespace gyre::detail
