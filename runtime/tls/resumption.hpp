#pragma once

#include "tls/openssl.hpp"

namespace gyre::detail {

/// A resumed session skips the check of the client's certificate, and is given a new ticket, so that certificate would
/// never expire. With this, a ticket is passed over once any certificate of the chain behind it has (RFC 8446, 4.6.1).
void end_resumption_with_certificate(SSL_CTX& server) noexcept;

}  // namespace gyre::detail
