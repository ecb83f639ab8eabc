#pragma once

#include "tls/certificates.hpp"
#include "tls/openssl.hpp"

#include <chrono>
#include <vector>

namespace gyre::detail {

/// What a context holds. It never changes once made, and each connection keeps it alive for OpenSSL's callbacks.
struct tls_settings {
  openssl_ptr<SSL_CTX> context;
  std::vector<credentials> identities;
  std::vector<unsigned char> alpn;  ///< As on the wire: each name after its length.
  std::chrono::nanoseconds handshake_timeout{};
  bool is_server = false;
  bool allow_truncation = false;
};

}  // namespace gyre::detail
