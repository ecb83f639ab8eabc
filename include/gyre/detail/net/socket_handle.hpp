#pragma once

#include <gyre/detail/io/handle.hpp>

#include <cstddef>
#include <memory>
#include <utility>

namespace gyre::detail {

/// Getting or setting a socket's option throws `std::system_error` on failure.
class socket_handle : public handle {
 public:
  /// Any option whose value is an `int`, by the constants of `setsockopt`.
  void set_option(int level, int name, int value);
  [[nodiscard]] int option(int level, int name) const;

  /// Fixes the size of a kernel buffer, which otherwise adapts. Linux doubles it, and caps it at `net.core.*mem_max`.
  void set_receive_buffer_size(std::size_t bytes);
  void set_send_buffer_size(std::size_t bytes);

 protected:
  socket_handle() = default;
  explicit socket_handle(std::shared_ptr<descriptor> opened) noexcept : handle(std::move(opened)) {}
};

}  // namespace gyre::detail
