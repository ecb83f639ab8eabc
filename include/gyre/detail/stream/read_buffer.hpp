// The half of `buffered_reader` that does not depend on the stream: the bytes, and the ways to cut them up.
#pragma once

#include <gyre/detail/stream/byte_queue.hpp>
#include <gyre/stream/frame_format.hpp>
#include <gyre/stream/reader_options.hpp>
#include <gyre/stream/stream.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <system_error>

namespace gyre::detail {

/// What looking for a piece in the buffer came to.
struct piece {
  enum class outcome : std::uint8_t { incomplete, found, end, unexpected_end, too_long };

  std::string_view bytes;
  outcome state = outcome::incomplete;

  [[nodiscard]] bool failed() const noexcept { return state >= outcome::unexpected_end; }
  [[nodiscard]] std::error_code error() const noexcept;
};

class read_buffer {
 public:
  /// The bytes that have been read and not consumed.
  [[nodiscard]] std::string_view buffered() const noexcept { return bytes_.view(); }

  /// Drops bytes from the front of `buffered()`. Throws: `std::out_of_range` if there are fewer.
  void consume(std::size_t count) {
    if (count > bytes_.size()) throw_overdrawn(count);
    drop(count);
  }

  /// Frees the buffer if it is empty, and says whether it was. For connections that idle in `readable()`.
  bool release() noexcept;

  // Gyre's own. Each `cut` consumes a piece only if it finds the whole of it.

  read_buffer(const reader_options& options, bool may_end_inside_a_line);

  [[nodiscard]] std::size_t max_size() const noexcept { return options_.max_size; }

  piece cut_line(std::size_t limit, bool at_end) noexcept {
    const std::string_view all = buffered();
    const std::size_t feed = all.find('\n', without_feed_);
    if (feed == std::string_view::npos) return cut_unfinished_line(limit, at_end);
    const std::size_t length = feed - static_cast<std::size_t>(feed != 0 && all[feed - 1] == '\r');
    return cut(0, length, feed + 1, limit);
  }

  piece cut_exactly(std::size_t count, bool at_end) noexcept {
    if (count <= bytes_.size() || count > max_size()) return cut(0, count, count, max_size());
    return {{}, at_end ? piece::outcome::unexpected_end : piece::outcome::incomplete};
  }

  /// No delimiter starts before `searched`, which is updated.
  piece cut_until(std::string_view delimiter, std::size_t& searched, std::size_t limit, bool at_end) noexcept;
  piece cut_frame(frame_format format, std::size_t limit, bool at_end) noexcept;
  piece cut_rest(std::size_t limit, bool at_end) noexcept;

  std::size_t pop(mutable_bytes buffer) noexcept {
    without_feed_ = 0;
    return bytes_.pop(buffer);
  }

  void check_idle() const {
    if (reading_) throw_misuse("two reads at once on a buffered_reader; await one before starting the other");
  }
  mutable_bytes begin_read();
  void commit(std::size_t count) noexcept;
  void end_read() noexcept { reading_ = false; }

  [[noreturn]] void throw_failure(piece failed, const char* what, std::size_t limit, const std::string& source,
                                  connection_id on) const;

 private:
  void drop(std::size_t count) noexcept {
    bytes_.drop(count);
    without_feed_ = 0;
  }

  piece cut(std::size_t start, std::size_t length, std::size_t consumed, std::size_t limit) noexcept {
    if (length > limit) return {{}, piece::outcome::too_long};
    const std::string_view found(buffered().data() + start, length);
    drop(consumed);
    return {found, piece::outcome::found};
  }

  piece cut_unfinished_line(std::size_t limit, bool at_end) noexcept;
  piece cut_undelimited(std::size_t least_length, std::size_t limit, bool at_end) noexcept;
  [[noreturn]] void throw_overdrawn(std::size_t count) const;

  byte_queue bytes_;
  std::size_t without_feed_ = 0;  ///< So many bytes at the front are known to hold no LF.
  reader_options options_;
  bool reading_ = false;
  bool last_read_filled_ = false;
};

}  // namespace gyre::detail
