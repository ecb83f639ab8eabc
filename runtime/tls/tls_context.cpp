#include <gyre/tls/tls_context.hpp>

#include "base/checks.hpp"
#include "tls/resumption.hpp"
#include "tls/settings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

namespace gyre {
namespace {

using detail::tls_settings;

std::vector<unsigned char> encode_protocols(const std::vector<std::string>& names) {
  std::vector<unsigned char> encoded;
  for (const std::string& name : names) {
    if (name.empty() || name.size() > 255) {
      throw std::invalid_argument(fmt::format("a name in alpn has {} bytes; it must have 1 to 255", name.size()));
    }
    encoded.push_back(static_cast<unsigned char>(name.size()));
    encoded.insert(encoded.end(), name.begin(), name.end());
  }
  return encoded;
}

int choose_protocol(SSL* /*connection*/, const unsigned char** chosen, unsigned char* chosen_size,
                    const unsigned char* offered, unsigned offered_size, void* settings) {
  const auto& ours = static_cast<const tls_settings*>(settings)->alpn;
  const int outcome = SSL_select_next_proto(const_cast<unsigned char**>(chosen), chosen_size, ours.data(),
                                            static_cast<unsigned>(ours.size()), offered, offered_size);
  return outcome == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_ALERT_FATAL;
}

int choose_identity(SSL* connection, void* settings) {
  const auto& identities = static_cast<const tls_settings*>(settings)->identities;
  const char* host = SSL_get_servername(connection, TLSEXT_NAMETYPE_host_name);
  const auto match =
      std::ranges::find_if(identities, [host](const auto& each) { return host != nullptr && each.covers(host); });
  return (match != identities.end() ? *match : identities.front()).present_on(*connection) ? 1 : 0;
}

/// OpenSSL keeps the name with a session, for its resumption, only if a callback has accepted it.
int accept_any_name(SSL* /*connection*/, int* /*alert*/, void* /*unused*/) { return SSL_TLSEXT_ERR_OK; }

void add_identity(tls_settings& settings, const tls_identity& identity) {
  settings.identities.emplace_back(identity, *settings.context);
  SSL_CTX_set_cert_cb(settings.context.get(), choose_identity, &settings);
}

void trust(tls_settings& settings, const pem& authorities) {
  SSL_CTX* context = settings.context.get();
  const auto certificates = detail::read_certificates(authorities);
  for (int index = 0; index < sk_X509_num(certificates.get()); ++index) {
    X509* each = sk_X509_value(certificates.get(), index);
    if (X509_STORE_add_cert(SSL_CTX_get_cert_store(context), each) != 1) throw std::bad_alloc();
    if (settings.is_server && SSL_CTX_add_client_CA(context, each) != 1) throw std::bad_alloc();
  }
  // What the user names is trusted, whether or not it is a root.
  X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
}

template <class Options>
std::shared_ptr<tls_settings> common_settings(const Options& options, const SSL_METHOD* side) {
  detail::checked_positive("handshake_timeout", options.handshake_timeout);
  auto settings = std::make_shared<tls_settings>();
  settings->alpn = encode_protocols(options.alpn);
  settings->handshake_timeout = options.handshake_timeout;
  settings->allow_truncation = options.allow_truncation;
  settings->context.reset(SSL_CTX_new(side));
  SSL_CTX* context = settings->context.get();
  if (context == nullptr) throw std::runtime_error("OpenSSL cannot start: " + detail::take_openssl_reason());

  // The system's configuration may ask for more, but not for less.
  const long least = options.min_version == tls_version::v1_3 ? TLS1_3_VERSION : TLS1_2_VERSION;
  if (SSL_CTX_get_min_proto_version(context) < least) SSL_CTX_set_min_proto_version(context, least);
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_COMPRESSION);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);  // Tickets resume sessions without memory or a lock.
  return settings;
}

}  // namespace

std::string_view to_string(tls_version version) noexcept {
  return version == tls_version::v1_3 ? "TLS 1.3" : "TLS 1.2";
}

tls_client_context::tls_client_context(const tls_client_options& options) {
  const auto settings = common_settings(options, TLS_client_method());
  SSL_CTX* context = settings->context.get();
  if (options.identity.certificate || options.identity.key) add_identity(*settings, options.identity);
  if (SSL_CTX_set_alpn_protos(context, settings->alpn.data(), static_cast<unsigned>(settings->alpn.size())) != 0) {
    throw std::bad_alloc();
  }
  if (options.trust) {
    trust(*settings, options.trust);
  } else if (!options.insecure_skip_verification) {
    SSL_CTX_set_default_verify_paths(context);
  }
  SSL_CTX_set_verify(context, options.insecure_skip_verification ? SSL_VERIFY_NONE : SSL_VERIFY_PEER, nullptr);
  settings_ = settings;
}

tls_server_context::tls_server_context(const tls_server_options& options) {
  if (options.identities.empty()) throw std::invalid_argument("identities is empty; a TLS server needs at least one");
  if (options.client_certificate_optional && !options.client_trust) {
    throw std::invalid_argument("client_certificate_optional is set without client_trust; name the authorities");
  }
  const auto settings = common_settings(options, TLS_server_method());
  settings->is_server = true;
  SSL_CTX* context = settings->context.get();
  for (const tls_identity& each : options.identities) add_identity(*settings, each);
  SSL_CTX_set_tlsext_servername_callback(context, accept_any_name);
  if (!settings->alpn.empty()) SSL_CTX_set_alpn_select_cb(context, choose_protocol, settings.get());
  if (options.client_trust) {
    trust(*settings, options.client_trust);
    const int required = options.client_certificate_optional ? 0 : SSL_VERIFY_FAIL_IF_NO_PEER_CERT;
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER | required, nullptr);
    detail::end_resumption_with_certificate(*context);
  }
  // Resuming with a client certificate fails without a label. Each context has its own ticket key, so any will do.
  constexpr unsigned char label = 1;
  SSL_CTX_set_session_id_context(context, &label, 1);
  settings_ = settings;
}

tls_server_context::tls_server_context(const std::string& certificate_file, const std::string& key_file)
    : tls_server_context(tls_server_options{
          .identities = {{.certificate = pem::from_file(certificate_file), .key = pem::from_file(key_file)}}}) {}

}  // namespace gyre
