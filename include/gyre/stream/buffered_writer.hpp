#pragma once

#include <gyre/detail/stream/transfer_wait.hpp>
#include <gyre/detail/stream/write_buffer.hpp>
#include <gyre/detail/task/call.hpp>
#include <gyre/stream/stream.hpp>
#include <gyre/task/task.hpp>

#include <string>
#include <utility>

namespace gyre {

/// Turns many small writes into one, and makes its user wait for a peer that is slow.
///
/// It borrows the stream. Nothing is sent until the buffer is full or is flushed. A destructor cannot flush, so one
/// that finds bytes logs the misuse, unless an exception is on its way or the last write failed or was cancelled. One
/// wait may be in flight; `append` and `print` may be called meanwhile, from the same loop. Each wait throws what the
/// stream does.
template <writable_stream Stream>
class buffered_writer : detail::write_buffer {
  using goal = detail::basic_write_plan::goal;

 public:
  /// Throws: `std::invalid_argument` for a bad option.
  explicit buffered_writer(Stream& sink, const writer_options& options = {}, detail::call_site site = {})
      : write_buffer(options, site.value), sink_(&sink) {}

  /// A plain move would go on borrowing the stream at its old place, so there is none. This one takes over what
  /// `other` has buffered, and is told where the stream is now.
  buffered_writer(buffered_writer&& other, Stream& sink) noexcept
      : write_buffer(static_cast<write_buffer&&>(other)), sink_(&sink) {}
  buffered_writer(buffered_writer&&) = delete;
  ~buffered_writer() = default;

  /// Buffers the bytes, once there is room. More than `buffer_size` of them go straight to the stream.
  ///
  /// Cancellation: takes all the bytes or none, except of those that go straight: if a part of them has been sent,
  /// every later wait fails with `broken_pipe`.
  /// Returns: `wait<>`.
  auto write(held<const_bytes> bytes) noexcept { return follow(goal::accept, std::move(bytes)); }

  /// The same, with the length in front. Throws: `std::invalid_argument` if the format cannot hold it.
  ///
  /// Cancellation: as for `write`.
  /// Returns: `wait<>`.
  auto write_frame(held<const_bytes> payload, frame_format format = {}) {
    const auto prefix = detail::encode_length(format, payload.size());
    return follow(goal::accept, std::move(payload), prefix, format.prefix_size);
  }

  /// Writes until the buffer is empty, and then flushes the stream if it has a `flush`.
  ///
  /// Cancellation: safe. What has not been written stays buffered.
  /// Returns: `wait<>`.
  auto flush() {
    if constexpr (detail::holds_bytes_back<Stream>) {
      return flush_through();
    } else {
      return follow(goal::flush);
    }
  }

  /// Writes until the buffer holds less than `buffer_size`, which is usually at once.
  ///
  /// Cancellation: safe.
  /// Returns: `wait<>`.
  auto flush_if_full() noexcept { return follow(goal::not_full); }

  /// Flushes, and tells the peer that nothing more will be sent.
  ///
  /// Cancellation: safe.
  task<> shutdown_write() {
    co_await flush();
    co_await sink_->shutdown_write();
  }

  using write_buffer::append;
  using write_buffer::discard;
  using write_buffer::empty;
  using write_buffer::full;
  using write_buffer::print;
  using write_buffer::release;
  using write_buffer::size;

  /// The stream that it writes to, and what errors call that.
  [[nodiscard]] Stream& sink() const noexcept { return *sink_; }
  [[nodiscard]] std::string to_string() const { return detail::name_of_stream(*sink_); }

 private:
  task<> flush_through() {
    co_await follow(goal::flush);
    co_await sink_->flush();
  }

  template <class... Args>
  auto follow(Args&&... args) noexcept {
    return detail::transfer_wait<detail::write_plan<Stream>>(std::in_place, *sink_, static_cast<write_buffer&>(*this),
                                                             std::forward<Args>(args)...);
  }

  Stream* sink_;
};

}  // namespace gyre
