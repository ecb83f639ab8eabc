// The half of `buffered_writer` that does not depend on the stream.
//
// While a write is in flight the kernel reads the front of the buffer, so bytes that are appended meanwhile never move
// it: if they need more room, the old storage is kept until that write has ended.
#pragma once

#include <gyre/detail/stream/byte_queue.hpp>
#include <gyre/io/held.hpp>
#include <gyre/stream/frame_format.hpp>
#include <gyre/stream/stream.hpp>
#include <gyre/stream/writer_options.hpp>

#include <fmt/core.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <source_location>
#include <string>
#include <system_error>

namespace gyre::detail {

class write_buffer {
 public:
  /// Adds bytes without waiting, whatever the buffer holds. Await `flush_if_full` now and then to bound it.
  void append(const_bytes bytes) {
    if (bytes.size() > bytes_.room().size()) [[unlikely]] {
      make_room(bytes.size());
    }
    bytes_.push(bytes);
  }

  /// The same for formatted text.
  template <class... Args>
  void print(fmt::format_string<Args...> format, Args&&... args) {
#if FMT_VERSION >= 100000  // Newer versions deprecate the conversion, and fmt 9 has nothing else.
    append_formatted(format.get(), fmt::make_format_args(args...));
#else
    append_formatted(format, fmt::make_format_args(args...));
#endif
  }

  /// How many bytes have yet to be written to the stream, and whether that is none, or `buffer_size` or more.
  [[nodiscard]] std::size_t size() const noexcept { return bytes_.size(); }
  [[nodiscard]] bool empty() const noexcept { return bytes_.empty(); }
  [[nodiscard]] bool full() const noexcept { return size() >= limit_; }

  /// Frees the buffer if it is empty, and says whether it was.
  bool release() noexcept;

  /// Drops the bytes that have not been written. Throws: `std::logic_error` while a write is in flight.
  void discard();

  // Gyre's own.
  write_buffer(const writer_options& options, std::source_location site);
  write_buffer(write_buffer&&) = default;
  ~write_buffer();

  void check_idle() const {
    if (writing_) throw_misuse("two writes at once on a buffered_writer; await one before the other, or use append");
  }

 private:
  friend class basic_write_plan;

  void make_room(std::size_t count);
  void append_formatted(fmt::string_view format, fmt::format_args args);

  byte_queue bytes_;
  byte_queue::storage being_written_;
  std::size_t limit_;
  std::source_location site_;
  bool writing_ = false;
  bool last_write_stopped_ = false;  ///< It failed or was cancelled, which its caller knows.
  bool torn_ = false;
};

/// Gets a prefix and a payload into the buffer or the stream, as a plan for `transfer_wait`.
class basic_write_plan {
 public:
  enum class goal : std::uint8_t { accept, flush, not_full };

  basic_write_plan(write_buffer& buffer, goal wanted, held<const_bytes>&& payload, std::array<char, 8> prefix,
                   std::uint8_t prefix_size) noexcept
      : buffer_(&buffer),
        payload_(payload.view()),
        keeper_(payload.take_keeper()),
        prefix_(prefix),
        prefix_size_(prefix_size),
        goal_(wanted) {}

  void check() const { buffer_->check_idle(); }
  void skip() noexcept { buffer_->last_write_stopped_ = true; }

  bool done() {
    write_buffer& to = *buffer_;
    if (to.torn_) return true;
    if (goal_ != goal::accept) return goal_ == goal::flush ? to.empty() : !to.full();
    if (committed_ || prefix_size_ != 0 || to.size() + payload_.size() > to.limit_) return accept_slowly();
    to.append(payload_);
    return true;
  }

  void advance(std::size_t count) noexcept;
  void stop(bool done) noexcept;

  [[nodiscard]] std::error_code error() const noexcept {
    return buffer_->torn_ ? std::make_error_code(std::errc::broken_pipe) : std::error_code();
  }

 protected:
  const_bytes next_bytes() noexcept;
  [[nodiscard]] bool torn() const noexcept { return buffer_->torn_; }
  [[noreturn]] static void throw_torn(const std::string& sink, connection_id on);

 private:
  bool accept_slowly();

  write_buffer* buffer_;
  const_bytes payload_;
  keeper keeper_;
  std::array<char, 8> prefix_;
  std::uint8_t prefix_size_;
  std::uint8_t prefix_sent_ = 0;
  goal goal_;
  bool bypassing_ = false;  ///< The payload is too large for the buffer, which has been emptied.
  bool committed_ = false;  ///< A part of it has been sent.
};

template <class Stream>
class write_plan : public basic_write_plan {
 public:
  write_plan(Stream& sink, write_buffer& buffer, goal wanted, held<const_bytes>&& payload = {},
             std::array<char, 8> prefix = {}, std::uint8_t prefix_size = 0) noexcept
      : basic_write_plan(buffer, wanted, std::move(payload), prefix, prefix_size), sink_(&sink) {}

  auto next() { return sink_->write_some(next_bytes()); }

  void take() const {
    if (torn()) [[unlikely]] {
      throw_torn(name_of_stream(*sink_), connection_of(*sink_));
    }
  }

 private:
  Stream* sink_;
};

}  // namespace gyre::detail
