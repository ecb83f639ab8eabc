#include <gyre/tls/tls_stream.hpp>

#include <gyre/net/tcp.hpp>
#include "file/file_requests.hpp"
#include "io/host_and_port.hpp"
#include "tls/session.hpp"

namespace gyre {
namespace {

using detail::tls_session;

tls_client_context system_context() {
  static const tls_client_context shared;
  return shared;
}

task<tls_stream> dial(std::string address, std::optional<tls_client_context> context) {
  const std::string host(detail::split_host_and_port(address).host);
  if (!context) context = co_await detail::file_call(system_context);  // The first call reads the system's authorities.
  tcp_stream connected = co_await tcp_stream::connect(address);
  co_return co_await tls_stream::connect(std::move(connected), host, *context);
}

}  // namespace

tls_stream& tls_stream::operator=(tls_stream&& other) noexcept {
  tls_stream old(std::move(other));
  session_.swap(old.session_);
  return *this;
}

task<tls_stream> tls_stream::connect(std::string_view address) { return dial(std::string(address), std::nullopt); }

task<tls_stream> tls_stream::connect(std::string_view address, const tls_client_context& context) {
  return dial(std::string(address), context);
}

task<tls_stream> tls_stream::shake_hands(std::unique_ptr<detail::tls_transport> transport,
                                         std::shared_ptr<const detail::tls_settings> settings,
                                         std::string server_name) {
  if (!settings) detail::throw_misuse("a TLS handshake was given a context that has been moved from");
  tls_stream made;
  made.session_ = std::make_shared<tls_session>(std::move(transport), std::move(settings), server_name);
  co_await made.session_->shake_hands_in_time();
  co_return made;
}

task<std::size_t> tls_stream::read_some(mutable_bytes buffer) { return tls_session::read_some(session_, buffer); }
task<> tls_stream::readable() { return tls_session::readable(session_); }
task<std::size_t> tls_stream::write_some(held<const_bytes> bytes) {
  return tls_session::write_some(session_, std::move(bytes));
}
task<> tls_stream::write_all(held<const_bytes> bytes) { return tls_session::write_all(session_, std::move(bytes)); }
task<> tls_stream::shutdown_write() { return tls_session::shutdown_write(session_); }

void tls_stream::close() noexcept {
  if (session_) session_->close();
}

detail::connection_id tls_stream::connection() const noexcept {
  return session_ ? session_->transport().connection() : detail::connection_id::none;
}

bool tls_stream::is_open() const noexcept { return session_ && session_->is_open(); }

std::string tls_stream::to_string() const { return session_ ? session_->peer() : "an empty tls_stream"; }

std::string tls_stream::alpn() const {
  const unsigned char* name = nullptr;
  unsigned size = 0;
  SSL_get0_alpn_selected(tls_session::existing(session_).native(), &name, &size);
  return {name, name + size};
}

std::string tls_stream::server_name() const {
  const char* name = SSL_get_servername(tls_session::existing(session_).native(), TLSEXT_NAMETYPE_host_name);
  return name != nullptr ? name : "";
}

tls_version tls_stream::version() const {
  return SSL_version(tls_session::existing(session_).native()) < TLS1_3_VERSION ? tls_version::v1_2 : tls_version::v1_3;
}

std::string tls_stream::cipher() const {
  return SSL_CIPHER_standard_name(SSL_get_current_cipher(tls_session::existing(session_).native()));
}

std::optional<tls_certificate> tls_stream::peer_certificate() const {
  X509* shown = SSL_get0_peer_certificate(tls_session::existing(session_).native());
  if (shown == nullptr) return std::nullopt;
  return detail::describe_certificate(*shown);
}

detail::tls_transport& tls_stream::erased_transport() const { return tls_session::existing(session_).transport(); }

}  // namespace gyre
