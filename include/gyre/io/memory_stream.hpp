#pragma once

#include <gyre/core/wait_queue.hpp>
#include <gyre/io/bytes.hpp>
#include <gyre/io/held.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <system_error>
#include <utility>

namespace gyre {
namespace detail {

class memory_pipe;

class basic_memory_wait : public queued_wait {
 public:
  enum class request : std::uint8_t { read, write_some, write_all, shutdown };

  basic_memory_wait(std::shared_ptr<memory_pipe> pipe, request what, mutable_bytes into,
                    held<const_bytes>&& from) noexcept
      : pipe_(std::move(pipe)), into_(into), from_(from.view()), keeper_(from.take_keeper()), request_(what) {}

  bool start(waiter who);
  [[nodiscard]] std::string describe() const final;
  [[nodiscard]] std::error_code error() const noexcept { return {failure_, std::system_category()}; }

 protected:
  basic_memory_wait(basic_memory_wait&&) = default;
  ~basic_memory_wait() = default;

  [[nodiscard]] std::size_t checked_count() const;

 private:
  friend class memory_pipe;

  void on_withdrawn() noexcept final;
  [[nodiscard]] connection_id connection() const noexcept;

  std::shared_ptr<memory_pipe> pipe_;
  mutable_bytes into_;
  const_bytes from_;
  keeper keeper_;
  std::size_t count_ = 0;
  int failure_ = 0;
  request request_;
};

template <class T>
class [[nodiscard]] memory_wait final : public basic_memory_wait {
 public:
  using basic_memory_wait::basic_memory_wait;
  T take() const { return static_cast<T>(checked_count()); }  // NOLINT(modernize-use-nodiscard): `T` may be void
};

}  // namespace detail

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
