#include "tls/session.hpp"

#include "tls/linger.hpp"

#include <gyre/base/log.hpp>
#include <gyre/flow/as_result.hpp>
#include <gyre/flow/timeout.hpp>
#include <gyre/flow/when.hpp>
#include <gyre/loop/this_loop.hpp>

#include <fmt/core.h>

#include <cerrno>
#include <stdexcept>

namespace gyre::detail {
namespace {

constexpr std::size_t batch_size = std::size_t{64} * 1024;
constexpr auto alert_timeout = std::chrono::seconds(1);
constexpr auto linger_timeout = std::chrono::seconds(30);

constexpr const char* reading = "read from";
constexpr const char* writing = "write to";
constexpr const char* shaking_hands = "handshake with";

/// Ends at once. It gives a read that needs no I/O the check for cancellation, and the fairness, of any other wait.
class [[nodiscard]] entry_wait final : public basic_wait {
 public:
  bool start(waiter /*who*/) noexcept { return true; }
  void take() const noexcept {}
  void cancel() noexcept override {}
  [[nodiscard]] std::string describe() const override { return "its turn"; }
};

}  // namespace

/// Holds one of the two directions for the length of an operation.
class tls_session::claim {
 public:
  claim(const pointer& self, const char* verb)
      : session_(existing(self)), place_(verb == reading ? self->reading_on_ : self->writing_on_) {
    const void* here = &this_loop();
    const void* vacant = nullptr;
    // Sequentially consistent, so that of two loops that come at once, at least one sees the other.
    if (!place_.compare_exchange_strong(vacant, here)) {
      throw std::logic_error(self->action(verb) + ": two at once; one read and one write may be in flight");
    }
    const void* other = (verb == reading ? self->writing_on_ : self->reading_on_).load();
    if (other == nullptr || other == here) return;
    place_.store(nullptr);
    throw std::logic_error(self->action(verb) + ": another loop is using the stream; read and write on one loop");
  }
  claim(claim&&) = delete;
  ~claim() {
    if (&place_ == &session_.writing_on_ && !session_.unsent_.empty()) session_.bytes_left_.set();
    place_.store(nullptr);
    session_.linger_if_last();
  }

 private:
  tls_session& session_;
  std::atomic<const void*>& place_;
};

tls_session::tls_session(std::unique_ptr<tls_transport> transport, std::shared_ptr<const tls_settings> settings,
                         const std::string& server_name)
    : transport_(std::move(transport)), codec_(std::move(settings), server_name), peer_(transport_->name()) {
  if (!server_name.empty()) peer_ = in_quotes(server_name) + " at " + peer_;
}

task<> tls_session::shake_hands_in_time() {
  const nanoseconds limit = codec_.settings().handshake_timeout;
  try {
    co_await with_timeout(limit, shake_hands());
  } catch (const timed_out&) {
    check_healthy(shaking_hands);
    throw_timed_out(fmt::format("{}: not done within the handshake_timeout of {:g} s", action(shaking_hands),
                                std::chrono::duration<double>(limit).count()),
                    transport_->connection());
  }
  check_healthy(shaking_hands);
}

task<> tls_session::shake_hands() {
  while (!codec_.shake_hands()) {
    if (codec_.failure()) co_return co_await send_ignoring_failure();
    co_await send();
    co_await receive_only();
  }
  // A TLS 1.3 server has only tickets left, and they wait for its first write. A client that never reads would
  // otherwise close with them unread, which resets the connection and can lose what it has sent.
  if (!codec_.settings().is_server || SSL_version(native()) < TLS1_3_VERSION) co_await send();
}

task<std::size_t> tls_session::read_some(pointer self, mutable_bytes buffer) {
  const claim direction(self, reading);
  co_await entry_wait();
  self->check_open(reading);
  if (buffer.empty()) co_return 0;
  while (true) {
    if (const std::size_t count = self->codec_.decrypt(buffer)) co_return count;
    if (self->codec_.failure() || self->codec_.input_ended()) break;
    co_await self->receive();
  }
  if (self->codec_.failure()) co_await self->send_alert();
  self->check_clean_end();
  co_return 0;
}

task<> tls_session::readable(pointer self) {
  const claim direction(self, reading);
  co_await entry_wait();
  self->check_open(reading);
  while (!self->codec_.can_decrypt() && !self->codec_.failure() && !self->codec_.input_ended()) {
    if (self->unsent_.empty()) {
      self->outgoing_ = std::vector<std::byte>();
      self->codec_.release_buffers();
      self->bytes_left_.reset();
      co_await when_any(self->transport_->readable(), self->bytes_left_.wait());
    }
    co_await self->receive();
  }
}

task<std::size_t> tls_session::write_some(pointer self, held<const_bytes> bytes) {
  const claim direction(self, writing);
  const auto sending = co_await self->sender_.lock();
  self->check_writable();
  if (self->owes_bytes_) co_await self->send_what_is_left();
  if (bytes.empty()) co_return 0;
  const std::size_t count = self->encrypt_batch(bytes.view());
  try {
    co_await self->send();
  } catch (const cancelled&) {
    self->owes_bytes_ = true;  // A record cannot be taken back, so it counts as written.
    if (!self->is_open()) {    // Unless the close came too early to know of it.
      self->note_nothing_owed();
      throw;
    }
  }
  co_return count;
}

task<> tls_session::write_all(pointer self, held<const_bytes> bytes) {
  const claim direction(self, writing);
  const auto sending = co_await self->sender_.lock();
  self->check_writable();
  if (self->owes_bytes_) co_await self->send_what_is_left();
  try {
    for (const_bytes rest = bytes.view(); !rest.empty();) {
      rest = rest.subspan(self->encrypt_batch(rest));
      co_await self->send();
    }
  } catch (const cancelled&) {
    self->torn_ = true;
    throw;
  }
}

task<> tls_session::shutdown_write(pointer self) {
  const claim direction(self, writing);
  const auto sending = co_await self->sender_.lock();
  self->check_open(writing);
  if (!self->output_ended_) {
    self->check_writable();  // After a torn write, close_notify would vouch for a stream that is not whole.
    self->codec_.add_close_notify();
    self->output_ended_ = true;
  }
  self->check_healthy(writing);
  co_await self->send_what_is_left();
  try {
    co_await self->transport_->shutdown_write();
  } catch (const std::system_error& failure) {
    if (failure.code() != std::errc::not_connected) throw;  // A peer may close as soon as it has sent its own.
  }
}

task<> tls_session::receive_only() {
  const std::size_t count = co_await transport_->read_some(codec_.input_space());
  codec_.add_input(count);
}

task<> tls_session::receive() {
  bytes_left_.reset();
  if (unsent_.empty() || torn_) {
    co_await when_any(receive_only(), bytes_left_.wait());
  } else if (const mutex::guard sending = sender_.try_lock()) {
    co_await when_any(receive_only(), send_ignoring_failure(), closing_.wait());
  } else {
    co_await when_any(receive_only(), bytes_left_.wait(), closing_.wait());
  }
  check_not_interrupted(reading);
}

task<> tls_session::send_what_is_left() {
  co_await when_any(send(), closing_.wait());
  check_not_interrupted(writing);
}

task<> tls_session::send() {
  try {
    while (!unsent_.empty() || codec_.has_output()) {
      if (unsent_.empty()) {
        outgoing_.clear();
        codec_.take_output(outgoing_);
        unsent_ = outgoing_;
      }
      const std::size_t count = co_await transport_->write_some(unsent_);
      unsent_ = unsent_.subspan(count);
    }
  } catch (const std::exception&) {
    torn_ = true;
    note_nothing_owed();
    throw;
  }
  note_nothing_owed();
}

task<> tls_session::send_ignoring_failure() { static_cast<void>(co_await as_result(send())); }

task<> tls_session::send_alert() {
  const auto held = sender_.try_lock();  // If a write holds it, that sends the alert.
  if (held && !torn_) static_cast<void>(co_await as_result(with_timeout(alert_timeout, send())));
}

std::size_t tls_session::encrypt_batch(const_bytes bytes) {
  const std::size_t count = std::min(bytes.size(), batch_size);
  if (!codec_.failure()) codec_.encrypt(bytes.first(count));
  check_healthy(writing);
  return count;
}

tls_session& tls_session::existing(const pointer& self) {
  if (!self) throw_errno(EBADF, "use of a tls_stream that was moved from or never opened");
  return *self;
}

void tls_session::close() noexcept {
  if (closed_.exchange(true)) return;
  if (!owes_bytes_) return transport_->close();
  closing_.set();
  linger_if_last();
}

void tls_session::note_nothing_owed() noexcept {
  if (owes_bytes_ && owes_bytes_.exchange(false) && closed_) transport_->close();
}

void tls_session::linger_if_last() noexcept {
  if (!closed_ || !owes_bytes_ || reading_on_ != nullptr || writing_on_ != nullptr || lingering_.exchange(true)) return;
  try {
    if (!transport_->stands_alone()) throw std::logic_error("its transport is not one of Gyre's, so flush() it first");
    linger(send_after_close(shared_from_this()));
  } catch (const std::exception& failure) {
    log(fmt::format("{}: closing it has lost what a cancelled write left: {}", action(writing), failure.what()));
    transport_->close();
  }
}

// Like the last bytes of a socket, they are lost without a word if the peer never takes them.
task<> tls_session::send_after_close(pointer self) {
  static_cast<void>(co_await as_result(with_timeout(linger_timeout, self->send())));
  self->transport_->close();
}

void tls_session::check_open(const char* verb) const {
  if (!is_open()) throw_errno(EBADF, action(verb), "it has been closed");
}

void tls_session::check_not_interrupted(const char* verb) {
  if (!is_open() && closing_.is_set()) throw_errno(ECANCELED, action(verb), "it has been closed");
}

void tls_session::fail(std::error_code code, const char* verb, const std::string& details) const {
  throw_system_error(code, action(verb), details, transport_->connection());
}

void tls_session::check_healthy(const char* verb) const {
  if (const auto& failure = codec_.failure()) fail(failure->code, verb, failure->details);
}

void tls_session::check_writable() const {
  check_open(writing);
  check_healthy(writing);
  const std::error_code broken_pipe(EPIPE, std::system_category());
  if (output_ended_) fail(broken_pipe, writing, "shutdown_write has been called");
  if (torn_) fail(broken_pipe, writing, "an earlier write failed or was interrupted, so the stream can only be closed");
}

void tls_session::check_clean_end() const {
  check_healthy(reading);
  if (!codec_.truncated() || codec_.settings().allow_truncation) return;
  fail(tls_errc::truncated, reading, "what was read may not be all that it meant to send");
}

std::string tls_session::action(const char* verb) const { return fmt::format("TLS {} {}", verb, peer_); }

}  // namespace gyre::detail
