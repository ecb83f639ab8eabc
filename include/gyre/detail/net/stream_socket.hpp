#pragma once

#include <gyre/detail/net/socket_handle.hpp>
#include <gyre/detail/net/stream_waits.hpp>
#include <gyre/io/bytes.hpp>

#include <memory>
#include <span>
#include <utility>

namespace gyre::detail {

/// Each wait of a connected stream socket throws `std::system_error` on failure.
class stream_socket : public socket_handle {
 public:
  /// Reads what has arrived, at most `buffer.size()` bytes. Gives 0 once the peer has finished sending.
  ///
  /// Cancellation: safe. Bytes already taken from the socket are returned; otherwise none are consumed.
  read_wait read_some(mutable_bytes buffer) noexcept { return {shared_descriptor(), buffer}; }

  /// Writes as much as the socket takes, once it takes any, and gives the count.
  ///
  /// Cancellation: safe. Bytes already written are counted; otherwise none are written.
  write_some_wait write_some(held<const_bytes> bytes) noexcept { return {shared_descriptor(), std::move(bytes)}; }

  /// Writes all the bytes.
  ///
  /// Cancellation: an unknown part may have been sent, so every later write fails with `broken_pipe`.
  write_all_wait write_all(held<const_bytes> bytes) noexcept { return {shared_descriptor(), std::move(bytes)}; }

  /// The same two for several pieces, which go out together without being copied. They must last until the wait ends.
  ///
  /// Cancellation: as for one piece.
  gather_wait<std::size_t> write_some(held<std::span<const const_bytes>> pieces) noexcept {
    return {shared_descriptor(), std::move(pieces), false};
  }
  gather_wait<void> write_all(held<std::span<const const_bytes>> pieces) noexcept {
    return {shared_descriptor(), std::move(pieces), true};
  }

  /// Waits until a read would not have to, so that an idle connection needs no buffer. It counts as a read.
  ///
  /// Cancellation: safe; it consumes nothing.
  readiness_wait readable() noexcept { return {shared_descriptor(), direction::reading}; }

  /// The same for a write. It counts as one.
  ///
  /// Cancellation: safe.
  readiness_wait writable() noexcept { return {shared_descriptor(), direction::writing}; }

  /// Tells the peer that nothing more will be sent. Reading goes on. It counts as a write.
  ///
  /// Cancellation: either it has happened and the wait returns, or it has not.
  shutdown_write_wait shutdown_write() noexcept { return shutdown_write_wait(shared_descriptor()); }

 protected:
  stream_socket() = default;
  explicit stream_socket(std::shared_ptr<descriptor> connected) noexcept : socket_handle(std::move(connected)) {}
};

}  // namespace gyre::detail
