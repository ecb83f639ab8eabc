#include <gyre/io/endpoint.hpp>

#include <gyre/base/log.hpp>
#include "base/text.hpp"
#include "io/host_and_port.hpp"
#include "os/sys.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <net/if.h>
#include <netinet/in.h>

#include <charconv>
#include <cstring>
#include <stdexcept>

namespace gyre {
namespace {

template <class Address>
Address view_as(const endpoint& stored) noexcept {
  Address address{};
  std::memcpy(&address, stored.native(), sizeof address);
  return address;
}

template <class Address>
endpoint from(const Address& address) {
  return endpoint::from_native(reinterpret_cast<const sockaddr*>(&address), sizeof address);
}

std::uint32_t parse_zone(const std::string& zone, std::string_view whole) {
  std::uint32_t index = 0;
  const auto [end, failure] = std::from_chars(zone.data(), zone.data() + zone.size(), index);
  if (failure == std::errc() && end == zone.data() + zone.size()) return index;
  index = sys::if_nametoindex(zone.c_str());
  if (index == 0) detail::throw_bad_address(whole, "there is no network interface named " + detail::in_quotes(zone));
  return index;
}

endpoint parse_v6(const std::string& host, std::uint16_t port, std::string_view whole) {
  sockaddr_in6 address{};
  address.sin6_family = AF_INET6;
  address.sin6_port = htons(port);
  const std::size_t percent = host.find('%');
  if (inet_pton(AF_INET6, host.substr(0, percent).c_str(), &address.sin6_addr) != 1) {
    detail::throw_bad_address(whole, detail::in_quotes(host) + " is not an IPv6 address");
  }
  if (percent != std::string::npos) address.sin6_scope_id = parse_zone(host.substr(percent + 1), whole);
  return from(address);
}

endpoint parse_v4(const std::string& host, std::uint16_t port, std::string_view whole) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(port);
  if (detail::lower_case(host) == "localhost") {
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  } else if (!host.empty() && inet_pton(AF_INET, host.c_str(), &address.sin_addr) != 1) {
    const bool numeric = host.find_first_not_of("0123456789.") == std::string::npos;
    detail::throw_bad_address(
        whole, detail::in_quotes(host) + (numeric ? " is not four numbers from 0 to 255, without leading zeros"
                                                  : " is not an IP address or localhost; resolve the name first"));
  }
  return from(address);
}

endpoint parse_host(detail::host_and_port parts, std::string_view whole) {
  const std::string host(parts.host);
  if (host.find('\0') != std::string::npos) detail::throw_bad_address(whole, "it holds a zero byte");
  return host.find(':') == std::string::npos ? parse_v4(host, parts.port, whole) : parse_v6(host, parts.port, whole);
}

std::string_view without_brackets(std::string_view address) {
  address = detail::trimmed(address);
  return address.size() > 2 && address.starts_with('[') && address.ends_with(']')
             ? address.substr(1, address.size() - 2)
             : address;
}

}  // namespace

endpoint::endpoint() noexcept {
  const sa_family_t family = AF_INET;
  std::memcpy(storage_.data(), &family, sizeof family);
}

endpoint::endpoint(std::string_view text) : endpoint(parse_host(detail::split_host_and_port(text), text)) {}

endpoint::endpoint(std::string_view address, std::uint16_t port)
    : endpoint(parse_host({without_brackets(address), port}, address)) {}

endpoint endpoint::from_native(const sockaddr* address, std::size_t size) {
  static_assert(sizeof storage_ == sizeof(sockaddr_in6));
  endpoint made;
  if (size >= sizeof(sockaddr_in)) std::memcpy(made.storage_.data(), address, offsetof(sockaddr_in, sin_zero));
  if (size < made.native_size() || (!made.is_v6() && view_as<sockaddr_in>(made).sin_family != AF_INET)) {
    throw std::invalid_argument("the socket address is not a whole IPv4 or IPv6 address");
  }
  if (made.is_v6()) std::memcpy(made.storage_.data(), address, sizeof(sockaddr_in6));
  return made;
}

bool endpoint::is_v6() const noexcept { return view_as<sockaddr_in>(*this).sin_family == AF_INET6; }

// Both families keep the port in the same place.
std::uint16_t endpoint::port() const noexcept { return ntohs(view_as<sockaddr_in>(*this).sin_port); }

std::string endpoint::address() const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  if (!is_v6()) {
    const in_addr v4 = view_as<sockaddr_in>(*this).sin_addr;
    return inet_ntop(AF_INET, &v4, text.data(), text.size());
  }
  const auto v6 = view_as<sockaddr_in6>(*this);
  inet_ntop(AF_INET6, &v6.sin6_addr, text.data(), text.size());
  return v6.sin6_scope_id == 0 ? text.data() : fmt::format("{}%{}", text.data(), v6.sin6_scope_id);
}

std::string endpoint::to_string() const {
  return is_v6() ? fmt::format("[{}]:{}", address(), port()) : fmt::format("{}:{}", address(), port());
}

const sockaddr* endpoint::native() const noexcept { return reinterpret_cast<const sockaddr*>(storage_.data()); }

std::uint32_t endpoint::native_size() const noexcept { return is_v6() ? sizeof(sockaddr_in6) : sizeof(sockaddr_in); }

}  // namespace gyre
