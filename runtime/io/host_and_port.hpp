#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gyre::detail {

struct host_and_port {
  std::string_view host;  ///< Without brackets. Empty for `:80`.
  std::uint16_t port;
};

/// Splits `host:port`. Throws: `std::invalid_argument` that says what is wrong.
host_and_port split_host_and_port(std::string_view text);

[[noreturn]] void throw_bad_address(std::string_view text, const std::string& fault);

}  // namespace gyre::detail
