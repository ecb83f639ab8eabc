#include "tls/certificates.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <openssl/pem.h>

#include <array>
#include <stdexcept>

namespace gyre::detail {
namespace {

openssl_ptr<BIO> reader_of(const pem& source) {
  ERR_clear_error();
  return own(BIO_new_mem_buf(source.text().data(), static_cast<int>(source.text().size())));
}

/// Without this, OpenSSL would ask at the terminal.
int give_passphrase(char* buffer, int size, int /*writing*/, void* passphrase) {
  if (passphrase == nullptr) return -1;
  return static_cast<int>(static_cast<const std::string*>(passphrase)->copy(buffer, static_cast<std::size_t>(size)));
}

openssl_ptr<EVP_PKEY> read_key(const pem& source, std::string passphrase) {
  openssl_ptr<EVP_PKEY> key(PEM_read_bio_PrivateKey(reader_of(source).get(), nullptr, give_passphrase, &passphrase));
  ERR_clear_error();
  if (key) return key;
  if (source.text().find("ENCRYPTED") != std::string::npos) {
    throw std::invalid_argument(fmt::format("the key in {} is encrypted, and the passphrase is {}", source.origin(),
                                            passphrase.empty() ? "missing" : "wrong"));
  }
  throw std::invalid_argument(
      fmt::format("there is no private key in {}; it must be PEM, with a line such as -----BEGIN PRIVATE KEY-----",
                  source.origin()));
}

/// What `print` writes to a BIO.
template <class Print>
std::string printed(Print print) {
  const auto sink = own(BIO_new(BIO_s_mem()));
  print(sink.get());
  char* text = nullptr;
  const long size = BIO_get_mem_data(sink.get(), &text);
  return {text, text + size};
}

std::string to_text(const X509_NAME* name) {
  constexpr unsigned long as_utf8 = XN_FLAG_RFC2253 & ~static_cast<unsigned long>(ASN1_STRFLGS_ESC_MSB);
  return printed([name](BIO* sink) { X509_NAME_print_ex(sink, name, 0, as_utf8); });
}

/// Empty for the kinds of name that have no plain text.
std::string to_text(const GENERAL_NAME* name) {
  int kind = 0;
  const auto* value = static_cast<const ASN1_STRING*>(GENERAL_NAME_get0_value(name, &kind));
  if (kind != GEN_DNS && kind != GEN_URI && kind != GEN_EMAIL && kind != GEN_IPADD) return {};
  const unsigned char* bytes = ASN1_STRING_get0_data(value);
  const int size = ASN1_STRING_length(value);
  if (kind != GEN_IPADD) return {bytes, bytes + size};
  std::array<char, INET6_ADDRSTRLEN> address{};
  if (size == 4 || size == 16) inet_ntop(size == 4 ? AF_INET : AF_INET6, bytes, address.data(), address.size());
  return address.data();
}

}  // namespace

openssl_ptr<STACK_OF(X509)> read_certificates(const pem& source) {
  const auto reader = reader_of(source);
  auto found = own(sk_X509_new_null());
  while (X509* next = PEM_read_bio_X509_AUX(reader.get(), nullptr, give_passphrase, nullptr)) {
    if (sk_X509_push(found.get(), next) == 0) throw std::bad_alloc();
  }
  const int count = sk_X509_num(found.get());
  if (ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE) {
    throw std::invalid_argument(
        fmt::format("certificate {} in {} is damaged: {}", count + 1, source.origin(), take_openssl_reason()));
  }
  ERR_clear_error();
  if (count > 0) return found;
  throw std::invalid_argument(fmt::format(
      "there is no certificate in {}; it must be PEM, with the line -----BEGIN CERTIFICATE-----", source.origin()));
}

credentials::credentials(const tls_identity& identity, SSL_CTX& context) {
  if (!identity.certificate) throw std::invalid_argument("a tls_identity has no certificate; give it one");
  const pem& key_source = identity.key ? identity.key : identity.certificate;
  intermediates_ = read_certificates(identity.certificate);
  certificate_.reset(sk_X509_shift(intermediates_.get()));
  key_ = read_key(key_source, identity.passphrase);

  if (X509_check_private_key(certificate_.get(), key_.get()) != 1) {
    ERR_clear_error();
    throw std::invalid_argument(fmt::format("the key in {} does not belong to the first certificate in {}",
                                            key_source.origin(), identity.certificate.origin()));
  }
  // A weak key is to be refused now, and not at each handshake.
  if (!present_on(*own(SSL_new(&context)))) {
    throw std::invalid_argument(
        fmt::format("the certificate in {} cannot be used: {}", identity.certificate.origin(), take_openssl_reason()));
  }
}

bool credentials::covers(const char* host) const noexcept {
  return X509_check_host(certificate_.get(), host, 0, host_check_flags, nullptr) == 1;
}

bool credentials::present_on(SSL& connection) const noexcept {
  return SSL_use_cert_and_key(&connection, certificate_.get(), key_.get(), intermediates_.get(), 1) == 1;
}

tls_certificate describe_certificate(X509& certificate) {
  tls_certificate described{.subject = to_text(X509_get_subject_name(&certificate)),
                            .issuer = to_text(X509_get_issuer_name(&certificate)),
                            .names = {},
                            .pem = printed([&](BIO* sink) { PEM_write_bio_X509(sink, &certificate); })};
  const openssl_ptr<GENERAL_NAMES> names(
      static_cast<GENERAL_NAMES*>(X509_get_ext_d2i(&certificate, NID_subject_alt_name, nullptr, nullptr)));
  for (int index = 0; index < sk_GENERAL_NAME_num(names.get()); ++index) {
    std::string name = to_text(sk_GENERAL_NAME_value(names.get(), index));
    if (!name.empty()) described.names.push_back(std::move(name));
  }
  return described;
}

}  // namespace gyre::detail
