#include "tls/codec.hpp"

#include <gyre/base/log.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <stdexcept>

namespace gyre::detail {
namespace {

constexpr std::size_t small_input = 2048;
constexpr std::size_t large_input = std::size_t{68} * 1024;  // Four whole records.

}  // namespace

tls_codec::tls_codec(std::shared_ptr<const tls_settings> settings, const std::string& server_name)
    : settings_(std::move(settings)), connection_(own(SSL_new(settings_->context.get()))) {
  BIO* buffers = own(BIO_new(buffers_as_bio())).release();
  BIO_set_data(buffers, this);
  BIO_set_init(buffers, 1);
  SSL_set_bio(connection_.get(), buffers, buffers);
  if (settings_->is_server) {
    SSL_set_accept_state(connection_.get());
  } else {
    SSL_set_connect_state(connection_.get());
    expect_server(server_name);
  }
}

void tls_codec::expect_server(std::string name) {
  if (name.empty() && SSL_get_verify_mode(native()) == SSL_VERIFY_NONE) return;
  const std::string given = in_quotes(name);
  if (name.starts_with('[') && name.ends_with(']')) name = name.substr(1, name.size() - 2);
  if (name.ends_with('.')) name.pop_back();

  X509_VERIFY_PARAM* checks = SSL_get0_param(connection_.get());
  X509_VERIFY_PARAM_set_hostflags(checks, host_check_flags);
  // To OpenSSL an empty name means no check, and one that starts with a dot means any host below it.
  if (!name.empty() && name.front() != '.' && std::ranges::all_of(name, [](char c) { return c > ' ' && c <= '~'; })) {
    const std::string address = name.find(':') == std::string::npos ? name : name.substr(0, name.find('%'));
    if (X509_VERIFY_PARAM_set1_ip_asc(checks, address.c_str()) == 1) return;  // SNI is for host names only.
    if (name.find_first_of(":/") == std::string::npos &&
        SSL_set_tlsext_host_name(connection_.get(), name.c_str()) == 1 &&
        X509_VERIFY_PARAM_set1_host(checks, name.data(), name.size()) == 1) {
      return;
    }
  }
  ERR_clear_error();
  throw std::invalid_argument(fmt::format(
      "{} cannot name a TLS server; give a host name in ASCII or an IP address, without a port or a scheme", given));
}

const BIO_METHOD* tls_codec::buffers_as_bio() {
  static const BIO_METHOD* const method = [] {
    BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "gyre");
    if (made == nullptr) throw std::bad_alloc();
    BIO_meth_set_read_ex(made, give_input);
    BIO_meth_set_write_ex(made, keep_output);
    BIO_meth_set_ctrl(made, [](BIO*, int command, long, void*) -> long { return command == BIO_CTRL_FLUSH ? 1 : 0; });
    return made;
  }();
  return method;
}

int tls_codec::give_input(BIO* bio, char* buffer, std::size_t size, std::size_t* given) noexcept {
  auto& unread = static_cast<tls_codec*>(BIO_get_data(bio))->unread_;
  *given = std::min(size, unread.size());
  if (unread.empty()) {
    BIO_set_retry_read(bio);
    return 0;
  }
  BIO_clear_retry_flags(bio);
  std::memcpy(buffer, unread.data(), *given);
  unread = unread.subspan(*given);
  return 1;
}

int tls_codec::keep_output(BIO* bio, const char* bytes, std::size_t size, std::size_t* kept) noexcept try {
  BIO_clear_retry_flags(bio);
  auto& output = static_cast<tls_codec*>(BIO_get_data(bio))->output_;
  const auto added = std::as_bytes(std::span(bytes, size));
  output.insert(output.end(), added.begin(), added.end());
  *kept = size;
  return 1;
} catch (const std::bad_alloc&) {
  return 0;
}

template <class Call>
bool tls_codec::attempt(Call call) {
  // Any library on this thread may have left errors, which would be taken for ours. Looking is cheaper than clearing.
  if (ERR_peek_error() != 0) ERR_clear_error();
  const int outcome = call(connection_.get());
  if (outcome > 0) return true;
  const int cause = SSL_get_error(native(), outcome);
  if (cause == SSL_ERROR_ZERO_RETURN) {
    input_ended_ = true;
  } else if (cause != SSL_ERROR_WANT_READ) {
    failure_ = diagnose(*native());
  }
  return false;
}

bool tls_codec::shake_hands() {
  if (!input_ended_ && attempt(SSL_do_handshake)) return true;
  if (input_ended_ && !failure_) failure_ = {tls_errc::truncated, "it left before the handshake was done"};
  return false;
}

bool tls_codec::worth_reading() const noexcept {
  return !failure_ && !input_ended_ && (!unread_.empty() || SSL_pending(native()) > 0);
}

std::size_t tls_codec::read_with(decltype(SSL_read_ex)& read, mutable_bytes buffer) {
  const std::size_t output_before = output_.size();
  std::size_t count = 0;
  attempt([&](SSL* connection) { return read(connection, buffer.data(), buffer.size(), &count); });
  // OpenSSL declines with a warning and goes on, which would let a peer that never reads fill the output.
  if (output_.size() != output_before && !failure_ && SSL_version(native()) < TLS1_3_VERSION) {
    failure_ = {tls_errc::protocol_error, "the peer asked to renegotiate, which is not supported"};
  }
  return count;
}

std::size_t tls_codec::decrypt(mutable_bytes buffer) {
  std::size_t total = 0;
  while (total < buffer.size() && worth_reading()) total += read_with(SSL_read_ex, buffer.subspan(total));
  return total;
}

bool tls_codec::can_decrypt() {
  std::array<std::byte, 1> first{};
  while (worth_reading()) {
    if (read_with(SSL_peek_ex, first) > 0) return true;
  }
  return false;
}

void tls_codec::encrypt(const_bytes bytes) {
  std::size_t count = 0;
  if (attempt([&](SSL* connection) { return SSL_write_ex(connection, bytes.data(), bytes.size(), &count); })) return;
  if (!failure_) failure_ = {tls_errc::protocol_error, "the peer stopped in the middle of a handshake message"};
}

void tls_codec::add_close_notify() {
  attempt([](SSL* connection) { return SSL_shutdown(connection) < 0 ? -1 : 1; });
}

// A connection that carries only small messages never pays for a large buffer.
mutable_bytes tls_codec::input_space() {
  if (input_.empty()) {
    input_.resize(small_input);
  } else if (last_input_size_ == input_.size() && SSL_is_init_finished(native()) != 0) {
    input_.resize(large_input);
  }
  return input_;
}

void tls_codec::add_input(std::size_t count) {
  unread_ = std::span(input_).first(count);
  last_input_size_ = count;
  if (count == 0) input_ended_ = truncated_ = true;
}

void tls_codec::release_buffers() noexcept {
  if (unread_.empty()) input_ = std::vector<std::byte>();
  if (output_.empty()) output_ = std::vector<std::byte>();
  // Some releases of OpenSSL 3.0 would also free the buffer between a record's header and its body.
  if (std::strcmp(SSL_rstate_string(native()), "RH") == 0) SSL_free_buffers(connection_.get());
}

}  // namespace gyre::detail
