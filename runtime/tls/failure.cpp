#include "tls/failure.hpp"

#include "base/immortal.hpp"

#include <gyre/base/log.hpp>
#include "tls/certificates.hpp"

#include <climits>

#include <fmt/core.h>

namespace gyre {
namespace {

class category final : public std::error_category {
 public:
  [[nodiscard]] const char* name() const noexcept override { return "tls"; }

  [[nodiscard]] std::string message(int code) const override {
    switch (static_cast<tls_errc>(code)) {
      case tls_errc::certificate_expired: return "the peer's certificate has expired";
      case tls_errc::certificate_not_yet_valid: return "the peer's certificate is not yet valid";
      case tls_errc::certificate_untrusted: return "the peer's certificate is not trusted";
      case tls_errc::certificate_name_mismatch: return "the peer's certificate is for another name";
      case tls_errc::certificate_invalid: return "the peer's certificate is not valid";
      case tls_errc::certificate_missing: return "the peer showed no certificate";
      case tls_errc::refused_by_peer: return "the peer refused the connection";
      case tls_errc::protocol_error: return "TLS protocol error";
      case tls_errc::truncated: return "the peer ended the stream without close_notify";
    }
    return "unknown TLS error";
  }

  [[nodiscard]] std::error_condition default_error_condition(int code) const noexcept override {
    switch (static_cast<tls_errc>(code)) {
      case tls_errc::truncated: return std::errc::connection_reset;
      case tls_errc::certificate_missing:
      case tls_errc::refused_by_peer:
      case tls_errc::protocol_error: return std::errc::connection_aborted;
      default: return {code, *this};
    }
  }
};

/// The names in a server's certificate. A handshake that fails keeps the chain, but not the certificate by itself.
std::string names_shown(const SSL& connection) {
  X509* certificate = sk_X509_value(SSL_get_peer_cert_chain(&connection), 0);
  if (certificate == nullptr) return "another";
  const tls_certificate shown = detail::describe_certificate(*certificate);
  std::string names;
  for (const std::string& name : shown.names) names += (names.empty() ? "" : ", ") + detail::in_quotes(name);
  return names.empty() ? "no host, as a common name does not count; issue it with a subjectAltName" : names;
}

detail::tls_failure diagnose_certificate(const SSL& connection) {
  const long verdict = SSL_get_verify_result(&connection);
  const std::string reason = X509_verify_cert_error_string(verdict);
  switch (verdict) {
    case X509_V_ERR_CERT_HAS_EXPIRED:
      return {tls_errc::certificate_expired, "renew it and its chain, or check this machine's clock"};
    case X509_V_ERR_CERT_NOT_YET_VALID: return {tls_errc::certificate_not_yet_valid, "check this machine's clock"};
    case X509_V_ERR_HOSTNAME_MISMATCH:
    case X509_V_ERR_IP_ADDRESS_MISMATCH:
      return {tls_errc::certificate_name_mismatch, "it is for " + names_shown(connection)};
    case X509_V_ERR_CERT_UNTRUSTED:
    case X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT:
    case X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN:
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT:
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY:
    case X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE:
      return {tls_errc::certificate_untrusted,
              fmt::format("{}; to trust its authority, give that as the option {}", reason,
                          SSL_is_server(&connection) != 0 ? "client_trust" : "trust")};
    default: return {tls_errc::certificate_invalid, reason};
  }
}

bool is_reading_certificate(const SSL& connection) noexcept {
  const OSSL_HANDSHAKE_STATE state = SSL_get_state(&connection);
  return state == TLS_ST_CR_CERT || state == TLS_ST_SR_CERT || state == TLS_ST_CR_CERT_VRFY ||
         state == TLS_ST_SR_CERT_VRFY;
}

}  // namespace

const std::error_category& tls_category() noexcept { return detail::immortal<category>(); }

detail::tls_failure detail::diagnose(const SSL& connection) {
  const unsigned long last = ERR_peek_last_error();
  const int cause = ERR_GET_LIB(last) == ERR_LIB_SSL ? ERR_GET_REASON(last) : 0;
  std::string reason = take_openssl_reason();
  if (cause == SSL_R_CERTIFICATE_VERIFY_FAILED) return diagnose_certificate(connection);
  if (cause == SSL_R_PEER_DID_NOT_RETURN_A_CERTIFICATE) return {tls_errc::certificate_missing, {}};
  // Beyond the alerts, which are one byte, lie the reasons that all of OpenSSL's parts share.
  if (cause >= SSL_AD_REASON_OFFSET && cause <= SSL_AD_REASON_OFFSET + UCHAR_MAX)
    return {tls_errc::refused_by_peer, reason};
  if (is_reading_certificate(connection) &&
      (cause > SSL_AD_REASON_OFFSET || cause == SSL_R_BAD_SIGNATURE || cause == SSL_R_CERT_LENGTH_MISMATCH ||
       cause == SSL_R_UNKNOWN_CERTIFICATE_TYPE)) {
    return {tls_errc::certificate_invalid, reason};
  }
  if (cause == SSL_R_WRONG_VERSION_NUMBER || cause == SSL_R_HTTP_REQUEST) reason += "; the peer may not be using TLS";
  return {tls_errc::protocol_error, reason};
}

}  // namespace gyre
