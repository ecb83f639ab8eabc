#pragma once

#include <gyre/io/endpoint.hpp>
#include <gyre/task/task.hpp>

#include <cstdint>
#include <string_view>
#include <system_error>
#include <vector>

namespace gyre {

/// Gives the addresses of `host:port`, at least one, in the order that the system prefers.
///
/// A name goes to the system's resolver, on threads that are kept for lookups. An IP address is given back as it is.
///
/// Cancellation: ends the wait at once. A lookup that has started runs on, and its answer is dropped.
/// Throws: `std::invalid_argument`, from the call, for bad text; `std::system_error` of `resolver_category()`.
task<std::vector<endpoint>> resolve(std::string_view host_and_port);

/// The same with the port apart.
task<std::vector<endpoint>> resolve(std::string_view host, std::uint16_t port);

/// Its values are the `EAI_` constants of `getaddrinfo`. A name without an address equals
/// `std::errc::host_unreachable`, and a passing failure `std::errc::resource_unavailable_try_again`.
[[nodiscard]] const std::error_category& resolver_category() noexcept;

}  // namespace gyre
