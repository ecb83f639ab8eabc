#pragma once

#include <cstdint>
#include <system_error>
#include <type_traits>

namespace gyre {

/// The codes of the `std::system_error`s that TLS adds to those of the stream beneath it.
///
/// `truncated` also equals `std::errc::connection_reset`, and the three before it `std::errc::connection_aborted`, so
/// `serve` counts them as the peer's doing and does not log them.
enum class tls_errc : std::uint8_t {
  certificate_expired = 1,
  certificate_not_yet_valid,
  certificate_untrusted,
  certificate_name_mismatch,
  certificate_invalid,  ///< Any other fault of the peer's certificate.
  certificate_missing,  ///< A client showed none, and one is required.
  refused_by_peer,      ///< The peer sent a fatal alert.
  protocol_error,       ///< What came is not TLS, was damaged, or has no version, cipher or protocol in common.
  truncated,            ///< The stream ended without close_notify.
};

[[nodiscard]] const std::error_category& tls_category() noexcept;

[[nodiscard]] inline std::error_code make_error_code(tls_errc code) noexcept {
  return {static_cast<int>(code), tls_category()};
}

}  // namespace gyre

template <>
struct std::is_error_code_enum<gyre::tls_errc> : std::true_type {};
