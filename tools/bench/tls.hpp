// What the contestants' TLS workloads have in common. Both ends of each connection are on one loop, over loopback.

#pragma once

#include <array>
#include <cstddef>
#include <cstdio>
#include <stdexcept>
#include <string>

namespace bench {

/// Each connection's client sends a message, and waits for the server's reply before the next.
struct tls_traffic {
  std::size_t connections;
  std::size_t message_size;
  std::size_t reply_size;
};

inline constexpr tls_traffic small_tls_messages{.connections = 64, .message_size = 64, .reply_size = 64};
inline constexpr tls_traffic large_tls_messages{.connections = 1, .message_size = 1 << 20, .reply_size = 1};

/// A new key and its self-signed certificate, as PEM.
inline std::string new_tls_identity() {
  std::FILE* output = popen(
      "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost "
      "-addext subjectAltName=DNS:localhost -keyout - 2>/dev/null",
      "r");
  std::array<char, 8192> text{};
  const std::size_t size = output == nullptr ? 0 : std::fread(text.data(), 1, text.size(), output);
  if (output == nullptr || pclose(output) != 0) {
    throw std::runtime_error("cannot make a certificate; install the Debian package openssl");
  }
  return {text.data(), size};
}

}  // namespace bench
