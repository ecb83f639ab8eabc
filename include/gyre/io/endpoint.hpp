#pragma once

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

struct sockaddr;

namespace gyre {

/// An IPv4 or IPv6 address with a port.
class endpoint {
 public:
  /// `0.0.0.0:0`.
  endpoint() noexcept;

  /// Reads `127.0.0.1:80`, `[::1]:80`, `[fe80::1%eth0]:80`, `localhost:80`, or `:80` for every IPv4 address.
  /// It looks no name up. Throws: `std::invalid_argument` that says what is wrong.
  explicit endpoint(std::string_view text);

  /// The same with the port apart; an IPv6 address needs no brackets here.
  endpoint(std::string_view address, std::uint16_t port);

  /// Copies a system's address. Throws: `std::invalid_argument` unless it is a whole `sockaddr_in` or `sockaddr_in6`.
  [[nodiscard]] static endpoint from_native(const sockaddr* address, std::size_t size);

  /// Its family, and its port.
  [[nodiscard]] bool is_v6() const noexcept;
  [[nodiscard]] std::uint16_t port() const noexcept;

  /// The address alone, without brackets.
  [[nodiscard]] std::string address() const;

  /// In the form that the constructor reads.
  [[nodiscard]] std::string to_string() const;

  /// The address as system calls take it.
  [[nodiscard]] const sockaddr* native() const noexcept;
  [[nodiscard]] std::uint32_t native_size() const noexcept;

  /// Endpoints compare, and also work with `std::hash` and fmt.
  friend auto operator<=>(const endpoint&, const endpoint&) = default;

 private:
  std::array<std::uint32_t, 7> storage_{};  // A `sockaddr_in6`, without its header.
};

}  // namespace gyre

template <>
struct std::hash<gyre::endpoint> {
  std::size_t operator()(const gyre::endpoint& address) const noexcept {
    return std::hash<std::string_view>()({reinterpret_cast<const char*>(address.native()), address.native_size()});
  }
};
