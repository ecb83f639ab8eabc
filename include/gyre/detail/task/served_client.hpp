// Which connection a failure came from. `serve` keeps quiet about what a handler's own client does, and only that.
#pragma once

#include <gyre/detail/base/connection_id.hpp>

#include <exception>

namespace gyre::detail {

class strand;

/// Whether `failure` is the reset, end or silence of the client that `line`, or one of its ancestors, is serving.
[[nodiscard]] bool is_clients_doing(const std::exception_ptr& failure, const strand* line) noexcept;

/// Finds out whether a timeout cuts short a wait for that client. It lives while the timeout cancels its child.
class silence_probe {
 public:
  explicit silence_probe(const strand& timing_out) noexcept;
  silence_probe(silence_probe&&) = delete;
  ~silence_probe();

  /// For a wait on `connection` that is being cancelled.
  static void note_cancelled_wait(connection_id connection) noexcept;

  /// The client, if it was being waited for and no other connection was.
  [[nodiscard]] connection_id silent_client() const noexcept { return found_other_ ? connection_id::none : found_; }

 private:
  const strand& line_;
  silence_probe* outer_;
  connection_id found_ = connection_id::none;
  bool found_other_ = false;
};

}  // namespace gyre::detail
