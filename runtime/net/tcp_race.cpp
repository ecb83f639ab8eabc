// Connecting to a host that has several addresses (RFC 8305).

#include <gyre/net/tcp.hpp>

#include <gyre/base/log.hpp>
#include <gyre/flow/as_result.hpp>
#include <gyre/flow/timeout.hpp>
#include <gyre/flow/with_scope.hpp>
#include <gyre/net/resolve.hpp>
#include <gyre/sync/semaphore.hpp>
#include "base/checks.hpp"
#include "base/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <stdexcept>

namespace gyre {
namespace {

void validate(const connect_options& options) {
  detail::check_range("attempt_delay, in milliseconds,", options.attempt_delay.count(), 10, INT_MAX);
}

/// Keeps the order within each family, and starts with the family of the first.
void alternate_families(std::vector<endpoint>& peers) {
  for (auto place = peers.begin() + 1; place != peers.end(); ++place) {
    const bool after_v6 = (place - 1)->is_v6();
    const auto other = std::find_if(place, peers.end(), [&](const endpoint& peer) { return peer.is_v6() != after_v6; });
    if (other == peers.end()) return;
    std::rotate(place, other, other + 1);
  }
}

/// Whether a failure says only that this machine cannot use the family.
bool is_about_family(std::error_code code) {
  return code == std::errc::network_unreachable || code == std::errc::address_not_available ||
         code == std::errc::address_family_not_supported;
}

class race {
 public:
  race(std::vector<endpoint> peers, const connect_options& options) : peers_(std::move(peers)), options_(options) {
    alternate_families(peers_);
  }

  task<tcp_stream> run(std::string subject) {
    try {
      co_await with_scope([this](scope& attempts) { return start_in_turn(attempts); });
    } catch (const cancelled&) {
      if (!winner_) throw;
    }
    if (!winner_) detail::throw_system_error(most_telling_, "connect to " + subject, "tried " + failures_);
    co_return std::move(*winner_);
  }

 private:
  task<> start_in_turn(scope& attempts) {
    for (const endpoint& peer : peers_) {
      attempts.spawn(attempt(peer, attempts));
      if (&peer == &peers_.back()) break;
      auto failure = co_await as_result(with_timeout(options_.attempt_delay, failed_.acquire()));
      if (failure) failure->forget();
    }
  }

  task<> attempt(endpoint peer, scope& attempts) {
    auto connected = co_await as_result(tcp_stream::connect(peer, options_));
    if (connected) {
      if (!winner_) winner_ = std::move(*connected);
      attempts.cancel();
      co_return;
    }
    if (!most_telling_ || is_about_family(most_telling_)) most_telling_ = connected.error();
    failures_ += fmt::format("{}{} ({})", failures_.empty() ? "" : ", ", peer.to_string(), connected.error().message());
    failed_.release();
  }

  std::vector<endpoint> peers_;
  connect_options options_;
  semaphore failed_{0};  ///< Each failure lets one more attempt start early.
  std::optional<tcp_stream> winner_;
  std::error_code most_telling_;
  std::string failures_;
};

task<tcp_stream> connect_to_any(std::vector<endpoint> peers, connect_options options, std::string subject) {
  if (peers.size() == 1) co_return co_await tcp_stream::connect(peers.front(), options);
  race attempts(std::move(peers), options);
  co_return co_await attempts.run(std::move(subject));
}

task<tcp_stream> connect_to_name(task<std::vector<endpoint>> lookup, connect_options options, std::string subject) {
  std::vector<endpoint> peers = co_await lookup;
  co_return co_await connect_to_any(std::move(peers), options, std::move(subject));
}

}  // namespace

task<tcp_stream> tcp_stream::connect(std::vector<endpoint> peers, const connect_options& options) {
  validate(options);
  if (peers.empty()) throw std::invalid_argument("the list of addresses to connect to is empty");
  std::string subject = fmt::format("any of {} addresses", peers.size());
  return connect_to_any(std::move(peers), options, std::move(subject));
}

task<tcp_stream> tcp_stream::connect(std::string_view peer, const connect_options& options) {
  validate(options);
  task<std::vector<endpoint>> lookup = resolve(peer);
  return connect_to_name(std::move(lookup), options, detail::in_quotes(detail::trimmed(peer)));
}

}  // namespace gyre
