// Carries a codec's bytes over its transport.
//
// The transport is used only through `read_some` and `write_some`, whose counts survive cancellation, and all progress
// is kept here and not in a frame. So any operation can be cancelled between two bytes and taken up by the next.
//
// Each operation holds the session, which therefore outlives a `tls_stream` that is destroyed while they run. Whoever
// sends holds `sender_`: a write, or a read that is passing on an alert or what a cancelled write has left.
//
// Bytes that a cancelled `write_some` has counted are *owed* until they have been sent. While some are, closing ends
// the operations through `closing_` and leaves the transport open, and whoever is the last to leave has them sent.
#pragma once

#include <gyre/detail/tls/tls_transport.hpp>
#include <gyre/sync/event.hpp>
#include <gyre/sync/mutex.hpp>
#include "tls/codec.hpp"

#include <atomic>
#include <memory>
#include <string>
#include <vector>

namespace gyre::detail {

class tls_session : public std::enable_shared_from_this<tls_session> {
 public:
  using pointer = std::shared_ptr<tls_session>;

  tls_session(std::unique_ptr<tls_transport> transport, std::shared_ptr<const tls_settings> settings,
              const std::string& server_name);

  task<> shake_hands_in_time();

  // Each takes a null pointer for a stream that was moved from.
  static task<std::size_t> read_some(pointer self, mutable_bytes buffer);
  static task<> readable(pointer self);
  static task<std::size_t> write_some(pointer self, held<const_bytes> bytes);
  static task<> write_all(pointer self, held<const_bytes> bytes);
  static task<> shutdown_write(pointer self);

  /// Throws: `std::system_error` if `self` is null.
  static tls_session& existing(const pointer& self);

  void close() noexcept;
  [[nodiscard]] bool is_open() const noexcept { return !closed_; }

  [[nodiscard]] const std::string& peer() const noexcept { return peer_; }
  [[nodiscard]] const SSL* native() const noexcept { return codec_.native(); }
  [[nodiscard]] tls_transport& transport() const noexcept { return *transport_; }

 private:
  class claim;

  task<> shake_hands();

  /// Waits for more input, and may return without any. Meanwhile it sends what a cancelled write has left, which the
  /// peer may be waiting for.
  task<> receive();
  task<> receive_only();

  task<> send();
  task<> send_what_is_left();
  task<> send_ignoring_failure();
  task<> send_alert();

  void note_nothing_owed() noexcept;
  void linger_if_last() noexcept;
  static task<> send_after_close(pointer self);

  /// Encrypts a batch from the front of `bytes`, and gives its size.
  std::size_t encrypt_batch(const_bytes bytes);

  void check_open(const char* verb) const;
  void check_not_interrupted(const char* verb);
  void check_healthy(const char* verb) const;
  void check_writable() const;
  void check_clean_end() const;
  [[noreturn]] void fail(std::error_code code, const char* verb, const std::string& details) const;
  [[nodiscard]] std::string action(const char* verb) const;

  std::unique_ptr<tls_transport> transport_;
  tls_codec codec_;
  std::string peer_;

  mutex sender_;
  event bytes_left_;                   ///< A write has ended with bytes unsent.
  std::vector<std::byte> outgoing_;    ///< Taken from the codec, so that an alert cannot move it under the kernel.
  std::span<const std::byte> unsent_;  ///< Within `outgoing_`.
  bool torn_ = false;                  ///< The caller cannot know how much was written.
  bool output_ended_ = false;

  event closing_;

  // Sequentially consistent, so that of `close` and an operation that changes the others, one sees the other.
  std::atomic<bool> closed_{false};
  std::atomic<bool> owes_bytes_{false};
  std::atomic<bool> lingering_{false};
  std::atomic<const void*> reading_on_{nullptr};
  std::atomic<const void*> writing_on_{nullptr};
};

}  // namespace gyre::detail
