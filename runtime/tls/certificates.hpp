// Certificates and keys, between PEM and OpenSSL's objects.
#pragma once

#include <gyre/tls/tls_stream.hpp>
#include "tls/openssl.hpp"

namespace gyre::detail {

/// How a host is matched with a certificate: by its alternative names alone (RFC 9525).
inline constexpr unsigned host_check_flags = X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS | X509_CHECK_FLAG_NEVER_CHECK_SUBJECT;

/// Throws: `std::invalid_argument` if there is none, or a damaged one.
openssl_ptr<STACK_OF(X509)> read_certificates(const pem& source);

/// A `tls_identity` that has been read and checked.
class credentials {
 public:
  /// Throws: `std::invalid_argument`.
  credentials(const tls_identity& identity, SSL_CTX& context);

  [[nodiscard]] bool covers(const char* host) const noexcept;

  /// False if OpenSSL refuses them.
  bool present_on(SSL& connection) const noexcept;

 private:
  openssl_ptr<STACK_OF(X509)> intermediates_;
  openssl_ptr<X509> certificate_;
  openssl_ptr<EVP_PKEY> key_;
};

tls_certificate describe_certificate(X509& certificate);

}  // namespace gyre::detail
