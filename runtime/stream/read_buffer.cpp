#include <gyre/detail/stream/read_buffer.hpp>

#include "base/checks.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gyre::detail {
namespace {

using verdict = piece::outcome;

constexpr std::size_t first_capacity = 4096;

}  // namespace

std::error_code piece::error() const noexcept {
  return state == verdict::too_long ? stream_errc::too_long : stream_errc::unexpected_end;
}

read_buffer::read_buffer(const reader_options& options, bool may_end_inside_a_line) : options_(options) {
  options_.require_delimiter = options.require_delimiter.value_or(!may_end_inside_a_line);
  check_not_zero("max_size", options.max_size);
  check_not_zero("buffer_size", options.buffer_size);
}

bool read_buffer::release() noexcept { return !reading_ && bytes_.release(); }

piece read_buffer::cut_unfinished_line(std::size_t limit, bool at_end) noexcept {
  without_feed_ = bytes_.size();
  return cut_undelimited(bytes_.size() - (buffered().ends_with('\r') ? 1 : 0), limit, at_end);
}

piece read_buffer::cut_until(std::string_view delimiter, std::size_t& searched, std::size_t limit,
                             bool at_end) noexcept {
  const std::size_t found = buffered().find(delimiter, searched);
  if (found != std::string_view::npos) return cut(0, found, found + delimiter.size(), limit);
  searched = bytes_.size() - std::min(bytes_.size(), delimiter.size() - 1);
  return cut_undelimited(searched, limit, at_end);
}

piece read_buffer::cut_undelimited(std::size_t least_length, std::size_t limit, bool at_end) noexcept {
  if (least_length > limit) return {{}, verdict::too_long};
  if (!at_end) return {};
  if (bytes_.empty()) return {{}, verdict::end};
  return options_.require_delimiter == true ? piece{{}, verdict::unexpected_end} : cut_rest(limit, true);
}

piece read_buffer::cut_frame(frame_format format, std::size_t limit, bool at_end) noexcept {
  if (bytes_.size() >= format.prefix_size) {
    const std::uint64_t announced = decode_length(format, buffered());
    if (announced > limit) return {{}, verdict::too_long};
    const auto length = static_cast<std::size_t>(announced);
    if (bytes_.size() - format.prefix_size >= length) {
      return cut(format.prefix_size, length, format.prefix_size + length, limit);
    }
  }
  if (!at_end) return {};
  return {{}, bytes_.empty() ? verdict::end : verdict::unexpected_end};
}

piece read_buffer::cut_rest(std::size_t limit, bool at_end) noexcept {
  return at_end || bytes_.size() > limit ? cut(0, bytes_.size(), bytes_.size(), limit) : piece();
}

mutable_bytes read_buffer::begin_read() {
  bytes_.release_if_oversized(options_.buffer_size);
  const std::size_t capacity = bytes_.capacity();
  const std::size_t wanted =
      std::min(std::max(last_read_filled_ ? 2 * capacity : capacity, first_capacity), options_.buffer_size);
  if (wanted > capacity) bytes_.reallocate(wanted);
  bytes_.make_room(std::max<std::size_t>(std::min(bytes_.capacity(), options_.buffer_size) / 4, 1));
  reading_ = true;
  return bytes_.room();
}

void read_buffer::commit(std::size_t count) noexcept {
  bytes_.commit(count);
  last_read_filled_ = bytes_.room().empty();
}

void read_buffer::throw_failure(piece failed, const char* what, std::size_t limit, const std::string& source,
                                connection_id on) const {
  throw_system_error(failed.error(), fmt::format("read {} from {}", what, source),
                     failed.state == verdict::too_long
                         ? fmt::format("at most {} bytes are allowed, so send less or raise max_size", limit)
                         : fmt::format("only {} bytes of it came", bytes_.size()),
                     on);
}

void read_buffer::throw_overdrawn(std::size_t count) const {
  throw std::out_of_range(fmt::format("consume({}) on a buffered_reader that holds {} bytes", count, bytes_.size()));
}

}  // namespace gyre::detail
