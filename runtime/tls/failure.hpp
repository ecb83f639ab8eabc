#pragma once

#include <gyre/tls/tls_error.hpp>
#include "tls/openssl.hpp"

#include <string>

namespace gyre::detail {

struct tls_failure {
  tls_errc code;
  std::string details;  ///< OpenSSL's reason, and the cure if there is one.
};

/// Explains the call on `connection` that has just failed, and empties the thread's queue of errors.
tls_failure diagnose(const SSL& connection);

}  // namespace gyre::detail
