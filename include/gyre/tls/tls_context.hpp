#pragma once

#include <gyre/tls/pem.hpp>

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace gyre {

/// The versions that Gyre speaks.
enum class tls_version : std::uint8_t { v1_2, v1_3 };

/// `TLS 1.2` or `TLS 1.3`.
[[nodiscard]] std::string_view to_string(tls_version version) noexcept;

/// What one side shows to prove who it is.
struct tls_identity {
  pem certificate = {};         ///< Its own certificate first, and then any intermediate ones.
  pem key = {};                 ///< May be left out if `certificate` holds the key too.
  std::string passphrase = {};  ///< For an encrypted key.
};

/// For `tls_client_context`.
struct tls_client_options {
  /// The authorities to trust, in place of the system's.
  pem trust = {};

  /// Shown to a server that asks for a client certificate.
  tls_identity identity = {};

  /// The application protocols to offer, such as `h2`, best first.
  std::vector<std::string> alpn = {};

  /// OpenSSL's configuration can raise it, but not lower it.
  tls_version min_version = tls_version::v1_2;
  /// A handshake that takes longer throws `timed_out`.
  std::chrono::nanoseconds handshake_timeout = std::chrono::seconds(10);

  /// Takes an end without close_notify for a clean end. Safe only if the protocol marks the ends of its own messages.
  bool allow_truncation = false;

  /// Accepts any certificate, so whoever is on the path can pose as the server.
  bool insecure_skip_verification = false;
};

/// For `tls_server_context`.
struct tls_server_options {
  /// A client gets the one whose certificate covers the name that it asks for (SNI), and otherwise the first.
  std::vector<tls_identity> identities = {};

  /// If given, each client must show a certificate from one of these authorities.
  pem client_trust = {};

  /// Also admits clients that show none. One that is shown must still be good.
  bool client_certificate_optional = false;

  /// The application protocols to accept, best first. A client that offers only others is refused.
  std::vector<std::string> alpn = {};

  /// OpenSSL's configuration can raise it, but not lower it.
  tls_version min_version = tls_version::v1_2;
  /// A handshake that takes longer throws `timed_out`.
  std::chrono::nanoseconds handshake_timeout = std::chrono::seconds(10);

  /// As for a client.
  bool allow_truncation = false;
};

namespace detail {
struct tls_settings;
}

/// The settings of outgoing connections. Making one is slow, and blocks; copies are cheap and any loop may use them.
class tls_client_context {
 public:
  /// Throws: `std::invalid_argument` that says which option is wrong, and why.
  explicit tls_client_context(const tls_client_options& options = {});

 private:
  friend class tls_stream;

  std::shared_ptr<const detail::tls_settings> settings_;
};

/// The settings of incoming connections, which are made and shared as a client's are.
class tls_server_context {
 public:
  /// Throws: `std::invalid_argument` that says which option is wrong, and why.
  explicit tls_server_context(const tls_server_options& options);

  /// One identity from files, and defaults for the rest. Throws: also `std::system_error`.
  tls_server_context(const std::string& certificate_file, const std::string& key_file);

 private:
  friend class tls_stream;

  std::shared_ptr<const detail::tls_settings> settings_;
};

}  // namespace gyre
