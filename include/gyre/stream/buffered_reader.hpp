#pragma once

#include <gyre/detail/stream/read_buffer.hpp>
#include <gyre/detail/stream/read_plans.hpp>
#include <gyre/detail/stream/transfer_wait.hpp>
#include <gyre/stream/stream.hpp>

#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace gyre {

/// Cuts a stream into lines, frames and counted pieces, or shows it to a parser: `buffered`, `consume` and `fill`.
///
/// It borrows the stream. What it gives are views of its buffer, which last until the next call that reads. A piece
/// that is already buffered costs no coroutine, allocation or system call.
///
/// A call that fails or is cancelled consumes nothing. Each throws what the stream does, or `std::system_error` with a
/// `stream_errc`: `too_long` as soon as a piece is known to be over its limit, before memory is taken for it, and
/// `unexpected_end`. A `limit` takes the place of `reader_options::max_size`.
template <readable_stream Stream>
class buffered_reader : detail::read_buffer {
 public:
  /// Throws: `std::invalid_argument` for a bad option.
  explicit buffered_reader(Stream& source, const reader_options& options = {})
      : read_buffer(options, may_end_inside_a_line), source_(&source) {}

  /// A plain move would go on borrowing the stream at its old place, so there is none. This one takes over what
  /// `other` has buffered, and is told where the stream is now.
  buffered_reader(buffered_reader&& other, Stream& source) noexcept
      : read_buffer(static_cast<read_buffer&&>(other)), source_(&source) {}
  buffered_reader(buffered_reader&&) = delete;
  ~buffered_reader() = default;

  /// Gives the next line without its LF or CRLF, or nothing at the end.
  ///
  /// Cancellation: safe.
  /// Returns: `wait<std::optional<std::string_view>>`.
  auto read_line(std::size_t limit) noexcept { return read_piece(detail::line_cutter(), limit); }
  auto read_line() noexcept { return read_line(max_size()); }

  /// The next line if the whole of it is buffered and within the limit. It never reads, so earlier views stay valid.
  std::optional<std::string_view> try_read_line() {
    check_idle();
    const detail::piece line = cut_line(max_size(), false);
    return line.state == detail::piece::outcome::found ? std::optional(line.bytes) : std::nullopt;
  }

  /// Like `read_line`, for any delimiter, which is consumed and left out.
  ///
  /// Cancellation: safe.
  /// Returns: `wait<std::optional<std::string_view>>`.
  auto read_until(held<std::string_view> delimiter, std::size_t limit) {
    if (delimiter.empty()) throw std::invalid_argument("the delimiter is empty; it must be 1 byte or more");
    return read_piece(detail::delimiter_cutter{std::move(delimiter)}, limit);
  }
  auto read_until(held<std::string_view> delimiter) { return read_until(std::move(delimiter), max_size()); }

  /// Gives the payload of the next length-prefixed frame, or nothing at the end.
  ///
  /// Cancellation: safe.
  /// Returns: `wait<std::optional<std::string_view>>`.
  auto read_frame(frame_format format, std::size_t limit) {
    detail::validate(format);
    return read_piece(detail::frame_cutter{format}, limit);
  }
  auto read_frame(frame_format format = {}) { return read_frame(format, max_size()); }

  /// Gives exactly `count` bytes.
  ///
  /// Cancellation: safe.
  /// Returns: `wait<std::string_view>`.
  auto read_exactly(std::size_t count) noexcept { return read_piece(detail::count_cutter{count}, max_size()); }

  /// Gives all that is left, once the stream has ended.
  ///
  /// Cancellation: safe.
  /// Returns: `wait<std::string_view>`.
  auto read_to_end(std::size_t limit) noexcept { return read_piece(detail::rest_cutter(), limit); }
  auto read_to_end() noexcept { return read_to_end(max_size()); }

  /// Copies buffered bytes, after one read if there are none, and gives their count: 0 at the end.
  ///
  /// Cancellation: safe.
  /// Returns: `wait<std::size_t>`.
  auto read_some(mutable_bytes buffer) noexcept { return follow<detail::read_some_plan<Stream>>(buffer); }

  /// Reads once, and gives the count of bytes that this added to `buffered()`: 0 at the end.
  /// With `max_size` bytes already buffered it fails as `too_long`.
  ///
  /// Cancellation: safe.
  /// Returns: `wait<std::size_t>`.
  auto fill() noexcept { return follow<detail::fill_plan<Stream>>(); }

  using read_buffer::buffered;
  using read_buffer::consume;
  using read_buffer::release;

  /// The stream that it reads, and what errors call that.
  [[nodiscard]] Stream& source() const noexcept { return *source_; }
  [[nodiscard]] std::string to_string() const { return detail::name_of_stream(*source_); }

  // Gyre's own.
  static constexpr bool may_end_inside_a_line = detail::may_end_inside_a_line<Stream>();
  [[nodiscard]] detail::connection_id connection() const noexcept { return detail::connection_of(*source_); }

 private:
  template <class Plan, class... Args>
  detail::transfer_wait<Plan> follow(Args... args) noexcept {
    return detail::transfer_wait<Plan>(std::in_place, static_cast<read_buffer&>(*this), *source_, std::move(args)...);
  }

  template <class Cutter>
  auto read_piece(Cutter cutter, std::size_t limit) noexcept {
    return follow<detail::cut_plan<Stream, Cutter>>(std::move(cutter), limit);
  }

  Stream* source_;
};

}  // namespace gyre
