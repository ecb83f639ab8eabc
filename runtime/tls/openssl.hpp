// Ownership of OpenSSL's objects, and its errors.
#pragma once

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <memory>
#include <new>
#include <string>

namespace gyre::detail {

struct openssl_deleter {
  void operator()(BIO* object) const noexcept { BIO_free(object); }
  void operator()(EVP_PKEY* object) const noexcept { EVP_PKEY_free(object); }
  void operator()(GENERAL_NAMES* object) const noexcept { GENERAL_NAMES_free(object); }
  void operator()(SSL* object) const noexcept { SSL_free(object); }
  void operator()(SSL_CTX* object) const noexcept { SSL_CTX_free(object); }
  void operator()(X509* object) const noexcept { X509_free(object); }
  void operator()(STACK_OF(X509) * object) const noexcept { sk_X509_pop_free(object, X509_free); }
};

template <class T>
using openssl_ptr = std::unique_ptr<T, openssl_deleter>;

/// Takes over the result of a call that can fail only for want of memory.
template <class T>
openssl_ptr<T> own(T* made) {
  if (made == nullptr) throw std::bad_alloc();
  return openssl_ptr<T>(made);
}

/// The reason of the oldest error in the thread's queue, which it empties.
inline std::string take_openssl_reason() {
  const char* reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  return reason != nullptr ? reason : "OpenSSL gives no reason";
}

}  // namespace gyre::detail
