#include "io/host_and_port.hpp"

#include <gyre/base/log.hpp>
#include "base/text.hpp"

#include <fmt/core.h>

#include <charconv>
#include <stdexcept>

namespace gyre::detail {
namespace {

/// A DNS name of 253 bytes, a dot and a port, with room for stray spaces.
constexpr std::size_t max_length = 300;

std::uint16_t parse_port(std::string_view digits, std::string_view whole) {
  if (digits.empty()) throw_bad_address(whole, "the port is missing; write HOST:PORT, such as 127.0.0.1:8080");
  std::uint16_t port = 0;
  const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), port);
  if (failure != std::errc() || end != digits.end()) {
    throw_bad_address(whole, fmt::format("the port is {}; it must be a number between 0 and 65535", in_quotes(digits)));
  }
  return port;
}

}  // namespace

void throw_bad_address(std::string_view text, const std::string& fault) {
  throw std::invalid_argument(fmt::format("bad address {}: {}", in_quotes(text.substr(0, max_length)), fault));
}

host_and_port split_host_and_port(std::string_view text) {
  if (text.size() > max_length) throw_bad_address(text, fmt::format("it is longer than {} bytes", max_length));
  const std::string_view rest = trimmed(text);
  if (rest.find("://") != std::string_view::npos) throw_bad_address(text, "it is a URL; write only HOST:PORT");

  if (rest.starts_with('[')) {
    const std::size_t close = rest.find(']');
    if (close == std::string_view::npos) throw_bad_address(text, "the closing ] is missing; write [::1]:8080");
    const std::string_view after_host = trimmed(rest.substr(close + 1));
    if (close == 1) throw_bad_address(text, "the brackets are empty; write [::]:8080 for every IPv6 address");
    return {trimmed(rest.substr(1, close - 1)),
            parse_port(after_host.starts_with(':') ? trimmed(after_host.substr(1)) : "", text)};
  }

  const std::size_t colon = rest.find(':');
  if (colon == std::string_view::npos) {
    const bool only_digits = !rest.empty() && rest.find_first_not_of("0123456789") == std::string_view::npos;
    if (only_digits) throw_bad_address(text, fmt::format("the host is missing; write localhost:{0} or :{0}", rest));
    return {rest, parse_port("", text)};
  }
  if (colon != rest.rfind(':')) throw_bad_address(text, "an IPv6 address needs brackets, such as [::1]:8080");
  return {trimmed(rest.substr(0, colon)), parse_port(trimmed(rest.substr(colon + 1)), text)};
}

}  // namespace gyre::detail
