// One client's requests, over TCP or TLS.
//
// Replies are only buffered while there are requests to answer, so a pipeline of them costs one read and one write.
#pragma once

#include "request_parser.hpp"
#include "response.hpp"
#include "routes.hpp"

#include <gyre/gyre.hpp>

#include <algorithm>
#include <chrono>
#include <optional>
#include <stdexcept>
#include <string>

namespace http {

using namespace std::chrono_literals;

/// How long an idle client has, once shutdown begins, for a request that may be on its way.
inline constexpr auto shutdown_grace = 250ms;

struct settings {
  std::string root;
  std::size_t max_body = std::size_t{16} << 20;
  std::chrono::seconds timeout = 10s;
};

template <gyre::stream Stream>
class connection {
 public:
  connection(Stream& peer, const settings& given) : peer_(peer), settings_(given), parser_(given.max_body) {}

  gyre::task<> run() {
    for (bool open = true; open;) {
      while (!reader_.buffered().empty() && !parser_.complete() && parser_.refusal() == 0) {
        reader_.consume(parser_.feed(reader_.buffered()));
      }
      if (parser_.refusal() != 0) co_return co_await refuse(parser_.refusal());
      if (parser_.complete()) {
        open = co_await answer();
      } else if (parser_.started()) {
        const int failure = co_await await_rest_of_request();
        if (failure != 0) co_return co_await refuse(failure);
      } else {
        const bool has_come = co_await await_request();
        if (!has_come) co_return co_await sending(writer_.shutdown_write());
      }
    }
    co_await hang_up();
  }

 private:
  static constexpr std::size_t piece_size = std::size_t{64} << 10;

  /// The kernel reports room only after megabytes have gone, so a slow reader needs longer than a slow writer.
  auto sending(auto step) { return gyre::with_timeout(6 * settings_.timeout, std::move(step)); }

  /// False if the client has left or stays silent, or the server is stopping.
  gyre::task<bool> await_request() {
    co_await sending(writer_.flush());
    const auto first = co_await gyre::as_result(
        gyre::with_timeout(settings_.timeout, gyre::when_any(reader_.fill(), gyre::wait_for_shutdown())));
    if (!first) co_return false;
    if (const auto& count = std::get<0>(*first)) co_return *count != 0;
    const auto last_chance = co_await gyre::as_result(gyre::with_timeout(shutdown_grace, reader_.fill()));
    co_return last_chance.value_or(0) != 0;
  }

  /// Gives the status to refuse with, or 0. The timeout is for the whole request, so that trickling gains nothing,
  /// and each byte of the body adds a millisecond to it.
  gyre::task<int> await_rest_of_request() {
    if (parser_.take_expectation()) writer_.append("HTTP/1.1 100 Continue\r\n\r\n");
    co_await sending(writer_.flush());
    const auto now = gyre::loop_clock::now();
    if (!began_) began_ = now;
    const auto earned = *began_ + std::chrono::milliseconds(parser_.current().body.size());
    const auto deadline = std::min(now, earned) + settings_.timeout;
    const auto count = co_await gyre::as_result(gyre::with_deadline(deadline, reader_.fill()));
    if (count.error() == std::errc::timed_out) co_return 408;
    co_return count.value_or(0) == 0 ? 400 : 0;
  }

  /// False if that was the last.
  gyre::task<bool> answer() {
    request& asked = parser_.current();
    response reply = co_await respond(asked, settings_.root);
    const bool draining = reader_.buffered().empty() && gyre::this_loop().state() != gyre::loop_state::started;
    const bool keep_alive = asked.keep_alive && !draining;
    const char* const kept = asked.is_http_1_0 ? "keep-alive" : "";
    writer_.append(head_of(reply, keep_alive ? kept : "close"));

    if (asked.method != HTTP_HEAD) {
      if (reply.file_size != 0) co_await send_file(reply.file, reply.file_size);
      for (std::size_t sent = 0; sent < reply.body.size(); sent += piece_size) {
        writer_.append(std::string_view(reply.body).substr(sent, piece_size));
        if (writer_.full()) co_await sending(writer_.flush());
      }
    }
    if (writer_.full()) co_await sending(writer_.flush());
    parser_.next();
    began_.reset();
    co_return keep_alive;
  }

  gyre::task<> send_file(gyre::file& source, std::uint64_t size) {
    std::string piece;
    for (std::uint64_t sent = 0; sent < size; sent += piece.size()) {
      piece.resize(std::min<std::uint64_t>(size - sent, 4 * piece_size));
      const std::size_t count = co_await source.read_at(sent, piece);
      if (count < piece.size()) throw std::runtime_error(source.to_string() + " shrank while it was being sent");
      co_await sending(writer_.write(piece));
    }
  }

  gyre::task<> refuse(int status) {
    const response reply = refusal(status);
    writer_.append(head_of(reply, "close"));
    if (!parser_.is_head_request()) writer_.append(reply.body);
    co_await hang_up();
  }

  /// Closing with input unread would reset the connection, and the client could lose the last reply.
  gyre::task<> hang_up() {
    co_await sending(writer_.shutdown_write());
    const auto deadline = gyre::loop_clock::now() + 1s;
    for (bool more = true; more && gyre::loop_clock::now() < deadline;) {
      reader_.consume(reader_.buffered().size());
      const auto count = co_await gyre::as_result(gyre::with_deadline(deadline, reader_.fill()));
      more = count.value_or(0) != 0;
    }
  }

  Stream& peer_;
  const settings& settings_;
  gyre::buffered_reader<Stream> reader_{peer_};
  gyre::buffered_writer<Stream> writer_{peer_};
  request_parser parser_;
  std::optional<gyre::loop_clock::time_point> began_;  // When the request first had to be waited for.
};

}  // namespace http
