// The calls of `buffered_reader`, as plans for `transfer_wait`.
#pragma once

#include <gyre/detail/stream/read_buffer.hpp>
#include <gyre/io/held.hpp>

#include <cstddef>
#include <optional>
#include <string_view>
#include <system_error>

namespace gyre::detail {

// A cutter looks for one kind of piece. `may_end` says whether a clean end of the stream can stand in its place.

struct line_cutter {
  static constexpr const char* what = "a line";
  static constexpr bool may_end = true;
  piece operator()(read_buffer& from, std::size_t limit, bool at_end) const noexcept {
    return from.cut_line(limit, at_end);
  }
};

struct delimiter_cutter {
  static constexpr const char* what = "up to a delimiter";
  static constexpr bool may_end = true;
  piece operator()(read_buffer& from, std::size_t limit, bool at_end) noexcept {
    return from.cut_until(delimiter.view(), searched, limit, at_end);
  }

  held<std::string_view> delimiter;
  std::size_t searched = 0;
};

struct frame_cutter {
  static constexpr const char* what = "a frame";
  static constexpr bool may_end = true;
  piece operator()(read_buffer& from, std::size_t limit, bool at_end) const noexcept {
    return from.cut_frame(format, limit, at_end);
  }

  frame_format format;
};

struct count_cutter {
  static constexpr const char* what = "an exact count";
  static constexpr bool may_end = false;
  piece operator()(read_buffer& from, std::size_t /*limit*/, bool at_end) const noexcept {
    return from.cut_exactly(count, at_end);
  }

  std::size_t count;
};

struct rest_cutter {
  static constexpr const char* what = "everything";
  static constexpr bool may_end = false;
  piece operator()(read_buffer& from, std::size_t limit, bool at_end) const noexcept {
    return from.cut_rest(limit, at_end);
  }
};

/// Reads from a stream into a `read_buffer`.
template <class Stream>
class read_plan {
 public:
  read_plan(read_buffer& buffer, Stream& source) noexcept : buffer_(&buffer), source_(&source) {}

  void check() const { buffer_->check_idle(); }
  auto next() { return source_->read_some(buffer_->begin_read()); }
  void advance(std::size_t count) noexcept {
    buffer_->commit(count);
    last_count_ = count;
  }
  void stop(bool /*done*/) noexcept { buffer_->end_read(); }
  [[nodiscard]] std::error_code error() const noexcept { return piece_.failed() ? piece_.error() : std::error_code(); }

 protected:
  static constexpr std::size_t nothing_read = static_cast<std::size_t>(-1);

  void throw_if_failed(const char* what, std::size_t limit) const {
    if (piece_.failed()) [[unlikely]] {
      buffer_->throw_failure(piece_, what, limit, name_of_stream(*source_), connection_of(*source_));
    }
  }

  read_buffer* buffer_;
  Stream* source_;
  piece piece_;
  std::size_t last_count_ = nothing_read;
};

template <class Stream, class Cutter>
class cut_plan : public read_plan<Stream> {
 public:
  cut_plan(read_buffer& buffer, Stream& source, Cutter cutter, std::size_t limit) noexcept
      : read_plan<Stream>(buffer, source), cutter_(std::move(cutter)), limit_(limit) {}

  bool done() noexcept {
    this->piece_ = cutter_(*this->buffer_, limit_, this->last_count_ == 0);
    return this->piece_.state != piece::outcome::incomplete;
  }

  [[nodiscard]] auto take() const {
    this->throw_if_failed(Cutter::what, limit_);
    if constexpr (Cutter::may_end) {
      return this->piece_.state == piece::outcome::found ? std::optional(this->piece_.bytes) : std::nullopt;
    } else {
      return this->piece_.bytes;
    }
  }

 private:
  Cutter cutter_;
  std::size_t limit_;
};

template <class Stream>
class fill_plan : public read_plan<Stream> {
 public:
  using read_plan<Stream>::read_plan;

  bool done() noexcept {
    if (this->last_count_ != this->nothing_read) return true;
    if (this->buffer_->buffered().size() >= this->buffer_->max_size()) this->piece_.state = piece::outcome::too_long;
    return this->piece_.failed();
  }

  [[nodiscard]] std::size_t take() const {
    this->throw_if_failed("more", this->buffer_->max_size());
    return this->last_count_;
  }
};

template <class Stream>
class read_some_plan : public read_plan<Stream> {
 public:
  read_some_plan(read_buffer& buffer, Stream& source, mutable_bytes into) noexcept
      : read_plan<Stream>(buffer, source), into_(into) {}

  bool done() noexcept {
    if (this->buffer_->buffered().empty() && !into_.empty() && this->last_count_ != 0) return false;
    count_ = this->buffer_->pop(into_);
    return true;
  }

  [[nodiscard]] std::size_t take() const noexcept { return count_; }

 private:
  mutable_bytes into_;
  std::size_t count_ = 0;
};

}  // namespace gyre::detail
