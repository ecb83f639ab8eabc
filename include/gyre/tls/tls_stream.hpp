#pragma once

#include <gyre/detail/io/text_formatter.hpp>
#include <gyre/detail/tls/tls_transport.hpp>
#include <gyre/io/bytes.hpp>
#include <gyre/io/held.hpp>
#include <gyre/stream/stream.hpp>
#include <gyre/task/task.hpp>
#include <gyre/tls/tls_context.hpp>

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace gyre {
namespace detail {
class tls_session;
}

/// What the peer showed to prove who it is.
struct tls_certificate {
  std::string subject;             ///< Such as `CN=alice,O=Example`.
  std::string issuer;              ///< In the same form.
  std::vector<std::string> names;  ///< Its alternative names: hosts, IP addresses, URIs and mail addresses.
  std::string pem;                 ///< The whole of it.
};

/// An encrypted stream over any other, which it owns. One exists only once its handshake has succeeded.
///
/// As with a socket, one read and one write may be in flight at once, on one loop, and moving it into a task on another
/// loop hands it over. Each wait throws `std::system_error`, with a `tls_errc` or a code of the stream beneath.
class tls_stream {
 public:
  tls_stream() = default;
  tls_stream(tls_stream&&) = default;
  tls_stream& operator=(tls_stream&& other) noexcept;
  ~tls_stream() { close(); }

  /// Connects to `host:port` over TCP, and verifies that the server is `host`. Without a context, it trusts the
  /// system's authorities.
  ///
  /// Cancellation: a stream whose handshake has ended is returned; otherwise the connection is closed.
  /// Throws: also `timed_out`; `std::invalid_argument` for bad text.
  static task<tls_stream> connect(std::string_view address);
  static task<tls_stream> connect(std::string_view address, const tls_client_context& context);

  /// The same over a stream that is connected already. `server_name` is a host name or an IP address.
  template <stream Stream>
  static task<tls_stream> connect(Stream transport, std::string_view server_name, const tls_client_context& context) {
    return shake_hands(erase(transport), context.settings_, std::string(server_name));
  }

  /// The server's side of the handshake. Call it in the handler of `serve`, where a slow client holds up nobody.
  ///
  /// Cancellation: as for `connect`.
  template <stream Stream>
  static task<tls_stream> accept(Stream transport, const tls_server_context& context) {
    return shake_hands(erase(transport), context.settings_, {});
  }

  /// Reads what has arrived, at most `buffer.size()` bytes. Gives 0 once the peer has sent close_notify, and throws
  /// `tls_errc::truncated` if it ended without.
  ///
  /// Cancellation: safe. Bytes already decrypted are returned, and part of a record is kept for the next read.
  task<std::size_t> read_some(mutable_bytes buffer);

  /// Waits until a read would not have to, and meanwhile holds no buffers. It counts as a read.
  ///
  /// Cancellation: safe; it consumes nothing.
  task<> readable();

  /// Encrypts and sends the front of `bytes`, and gives the count.
  ///
  /// Cancellation: safe. Bytes already encrypted are counted; otherwise none are written. Those that are counted but
  /// not yet sent leave with the next write, `flush`, `shutdown_write`, while a read waits, or after `close`.
  task<std::size_t> write_some(held<const_bytes> bytes);

  /// Writes all the bytes.
  ///
  /// Cancellation: an unknown part may have been sent, so every later write fails with `broken_pipe`.
  task<> write_all(held<const_bytes> bytes);

  /// Sends what a cancelled `write_some` has left. No other write leaves anything. It counts as a write.
  ///
  /// Cancellation: safe; it can be resumed.
  task<> flush() { return write_all(const_bytes()); }

  /// Sends close_notify, and ends the writing side of the stream beneath. Reading goes on. It counts as a write.
  ///
  /// Cancellation: nothing more can be written, and another call finishes the job.
  task<> shutdown_write();

  /// Closes the stream beneath, and never blocks. Unless `shutdown_write` came first, the peer sees a truncation.
  /// What a cancelled `write_some` has left is still sent, in the background and for up to 30 s, as a socket's last
  /// bytes are.
  void close() noexcept;
  /// False once it is closed or moved from, and if it was never opened.
  [[nodiscard]] bool is_open() const noexcept;

  /// The peer, as errors name it.
  [[nodiscard]] std::string to_string() const;

  /// The calls that tell what the handshake settled throw `std::system_error` on a stream that was moved from or never
  /// opened.

  /// The application protocol that was agreed, or nothing.
  [[nodiscard]] std::string alpn() const;

  /// The host name that the client asked for, or nothing.
  [[nodiscard]] std::string server_name() const;

  /// The version of TLS, the cipher's standard name, and the peer's certificate if it showed one.
  [[nodiscard]] tls_version version() const;
  [[nodiscard]] std::string cipher() const;
  [[nodiscard]] std::optional<tls_certificate> peer_certificate() const;

  /// The stream beneath, for its endpoints and options. Throws: `std::bad_cast` if it is not a `Stream`.
  template <stream Stream>
  [[nodiscard]] Stream& transport() const {
    return dynamic_cast<detail::tls_transport_of<Stream>&>(erased_transport()).get();
  }

  // Gyre's own.
  [[nodiscard]] detail::connection_id connection() const noexcept;

 private:
  template <class Stream>
  static std::unique_ptr<detail::tls_transport> erase(Stream& transport) {
    return std::make_unique<detail::tls_transport_of<Stream>>(std::move(transport));
  }

  static task<tls_stream> shake_hands(std::unique_ptr<detail::tls_transport> transport,
                                      std::shared_ptr<const detail::tls_settings> settings, std::string server_name);
  [[nodiscard]] detail::tls_transport& erased_transport() const;

  std::shared_ptr<detail::tls_session> session_;
};

}  // namespace gyre

template <>
struct fmt::formatter<gyre::tls_stream> : gyre::detail::text_formatter {};
