#include <gyre/detail/stream/write_buffer.hpp>

#include <gyre/base/log.hpp>

#include "base/checks.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace gyre::detail {
namespace {

constexpr std::size_t first_write_capacity = 512;

}  // namespace

write_buffer::~write_buffer() {
  if (empty() || last_write_stopped_ || torn_ || std::uncaught_exceptions() != 0) return;
  try {
    log(fmt::format(
        "the buffered_writer made at {} was destroyed with {} bytes unwritten, which are lost; co_await its "
        "flush() first, or call discard()",
        place_of(site_), size()));
  } catch (const std::bad_alloc&) {
    log("a buffered_writer was destroyed with bytes unwritten");
  }
}

void write_buffer::discard() {
  check_idle();
  bytes_.drop(size());
}

write_buffer::write_buffer(const writer_options& options, std::source_location site)
    : limit_(options.buffer_size), site_(site) {
  check_not_zero("buffer_size", limit_);
}

bool write_buffer::release() noexcept { return bytes_.release(); }

void write_buffer::make_room(std::size_t count) {
  if (!writing_) return bytes_.make_room(std::max(count, first_write_capacity));
  byte_queue::storage old = bytes_.reallocate(2 * (size() + count));
  if (!being_written_) being_written_ = std::move(old);
}

void write_buffer::append_formatted(fmt::string_view format, fmt::format_args args) {
  fmt::memory_buffer text;
  fmt::vformat_to(fmt::appender(text), format, args);
  append(std::string_view(text.data(), text.size()));
}

bool basic_write_plan::accept_slowly() {
  if (committed_) return payload_.empty() && prefix_sent_ == prefix_size_;
  write_buffer& to = *buffer_;
  const std::size_t count = prefix_size_ + payload_.size();
  if (to.size() + count > to.limit_) {
    bypassing_ = bypassing_ || to.empty();
    return false;
  }
  if (count > to.bytes_.room().size()) to.make_room(count);
  to.append(std::string_view(prefix_.data(), prefix_size_));
  to.append(payload_);
  return true;
}

const_bytes basic_write_plan::next_bytes() noexcept {
  buffer_->writing_ = true;
  if (!bypassing_) return buffer_->bytes_.view();
  if (prefix_sent_ == prefix_size_) return payload_;
  return std::string_view(prefix_.data(), prefix_size_).substr(prefix_sent_);
}

void basic_write_plan::advance(std::size_t count) noexcept {
  buffer_->being_written_.reset();
  buffer_->writing_ = false;
  committed_ = bypassing_;
  if (!bypassing_) {
    buffer_->bytes_.drop(count);
    if (buffer_->empty()) buffer_->bytes_.make_room(0);  // Goes back to the start of the storage.
  } else if (prefix_sent_ < prefix_size_) {
    prefix_sent_ = static_cast<std::uint8_t>(prefix_sent_ + count);
  } else {
    payload_ = payload_.subspan(count);
  }
}

void basic_write_plan::stop(bool done) noexcept {
  buffer_->being_written_.reset();
  buffer_->writing_ = false;
  buffer_->last_write_stopped_ = !done;
  buffer_->torn_ = committed_ && !done;
  buffer_->bytes_.release_if_oversized(std::max(buffer_->limit_, first_write_capacity));
}

void basic_write_plan::throw_torn(const std::string& sink, connection_id on) {
  throw_system_error(std::make_error_code(std::errc::broken_pipe), "write to " + sink,
                     "an earlier write was interrupted, so the stream can only be closed", on);
}

}  // namespace gyre::detail
