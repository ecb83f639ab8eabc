// One connection's TLS, between buffers. It does no I/O and never waits.
//
// OpenSSL reads from `input_` and appends to `output_` through a BIO. Both hold several records, so one system call
// carries many. Neither grows without bound: input is taken only once the last is used up, and the caller encrypts a
// batch only once the last is sent.
#pragma once

#include <gyre/io/bytes.hpp>
#include "tls/failure.hpp"
#include "tls/settings.hpp"

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace gyre::detail {

class tls_codec {
 public:
  /// Throws: `std::invalid_argument` if a client's `server_name` cannot be verified.
  tls_codec(std::shared_ptr<const tls_settings> settings, const std::string& server_name);
  tls_codec(tls_codec&&) = delete;
  ~tls_codec() = default;

  /// Takes the handshake as far as the input allows. True once it has succeeded.
  bool shake_hands();

  /// Gives as many bytes as the input holds and `buffer` takes. A failure or an end behind them is kept for later.
  std::size_t decrypt(mutable_bytes buffer);

  /// Whether `decrypt` would give a byte.
  bool can_decrypt();

  /// Adds to the output, unless it fails.
  void encrypt(const_bytes bytes);
  void add_close_notify();

  /// Where to put more input, once the codec has asked for it by making no progress.
  mutable_bytes input_space();

  /// A count of 0 is the end of the stream beneath.
  void add_input(std::size_t count);

  /// Swaps the output with `spare`, which is empty.
  void take_output(std::vector<std::byte>& spare) noexcept { output_.swap(spare); }
  [[nodiscard]] bool has_output() const noexcept { return !output_.empty(); }

  /// Frees the buffers that hold nothing.
  void release_buffers() noexcept;

  /// Whether the peer has said that it will send no more, or has just stopped.
  [[nodiscard]] bool input_ended() const noexcept { return input_ended_; }
  [[nodiscard]] bool truncated() const noexcept { return truncated_; }

  /// Once set, the connection is of no more use. The output may hold an alert that tells the peer.
  [[nodiscard]] const std::optional<tls_failure>& failure() const noexcept { return failure_; }

  [[nodiscard]] const SSL* native() const noexcept { return connection_.get(); }
  [[nodiscard]] const tls_settings& settings() const noexcept { return *settings_; }

 private:
  static const BIO_METHOD* buffers_as_bio();
  static int give_input(BIO* bio, char* buffer, std::size_t size, std::size_t* given) noexcept;
  static int keep_output(BIO* bio, const char* bytes, std::size_t size, std::size_t* kept) noexcept;

  void expect_server(std::string name);
  [[nodiscard]] bool worth_reading() const noexcept;
  std::size_t read_with(decltype(SSL_read_ex)& read, mutable_bytes buffer);

  /// Makes a call of OpenSSL's, and notes an end or a failure. True if it succeeded.
  template <class Call>
  bool attempt(Call call);

  std::shared_ptr<const tls_settings> settings_;
  std::vector<std::byte> input_;
  std::span<const std::byte> unread_;  ///< Within `input_`.
  std::size_t last_input_size_ = 0;
  std::vector<std::byte> output_;
  openssl_ptr<SSL> connection_;
  std::optional<tls_failure> failure_;
  bool input_ended_ = false;
  bool truncated_ = false;
};

}  // namespace gyre::detail
