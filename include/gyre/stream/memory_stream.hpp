#pragma once

#include <gyre/detail/stream/memory_wait.hpp>
#include <gyre/io/bytes.hpp>
#include <gyre/io/held.hpp>

#include <cstddef>
#include <memory>
#include <string>
#include <utility>

namespace gyre {

/// One end of a connection that lives in memory, for testing code that takes any `stream`.
///
/// It behaves as a socket does, and makes no system call, so it works in virtual time and on every driver. The two ends
/// may be on different loops.
class memory_stream {
  using request = detail::basic_memory_wait::request;

 public:
  /// Makes two connected ends. Each direction holds `capacity` bytes; with 1, everything arrives a byte at a time.
  /// Throws: `std::invalid_argument` if it is 0.
  [[nodiscard]] static std::pair<memory_stream, memory_stream> pair(std::size_t capacity = std::size_t{64} << 10);

  memory_stream() = default;
  memory_stream(memory_stream&&) = default;
  memory_stream& operator=(memory_stream&& other) noexcept;
  ~memory_stream() { close(); }

  /// Reads what has been written, at most `buffer.size()` bytes. Gives 0 at the end.
  ///
  /// Cancellation: safe.
  detail::memory_wait<std::size_t> read_some(mutable_bytes buffer) noexcept { return {in_, request::read, buffer, {}}; }

  /// Writes as much as there is room for, once there is any, and gives the count.
  ///
  /// Cancellation: safe.
  detail::memory_wait<std::size_t> write_some(held<const_bytes> bytes) noexcept {
    return {out_, request::write_some, {}, std::move(bytes)};
  }

  /// Writes all the bytes.
  ///
  /// Cancellation: a part may have been written, so every later write fails with `broken_pipe`.
  detail::memory_wait<void> write_all(held<const_bytes> bytes) noexcept {
    return {out_, request::write_all, {}, std::move(bytes)};
  }

  /// Tells the peer that nothing more will be written.
  ///
  /// Cancellation: checked on entry.
  detail::memory_wait<void> shutdown_write() noexcept { return {out_, request::shutdown, {}, {}}; }

  /// Closes this end. The peer reads what was written and then the end, and its writes fail with `broken_pipe`.
  void close() noexcept;

  /// What errors call it.
  [[nodiscard]] std::string to_string() const { return "a memory_stream"; }

  // Gyre's own.
  [[nodiscard]] detail::connection_id connection() const noexcept;

 private:
  std::shared_ptr<detail::memory_pipe> in_;
  std::shared_ptr<detail::memory_pipe> out_;
};

}  // namespace gyre
