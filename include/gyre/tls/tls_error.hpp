#pragma once

#include <cstdint>
#include <system_error>
#include <type_traits>

namespace gyre {

/// The codes of the `std::system_error`s that TLS adds to those of the stream beneath it.
///
/// `truncated` also equals `std::errc::connection_reset`, and the three before it `std::errc::connection_aborted`, so
/// on a handler's own connection `serve` counts them as the peer's doing and does not log them.
enum class tls_errc : std::uint8_t {
  certificate_expired = 1,    ///< The peer's certificate, or one of its chain, is past its dates.
  certificate_not_yet_valid,  ///< The same, before its dates.
  certificate_untrusted,      ///< No trusted authority signed it.
  certificate_name_mismatch,  ///< It is for another host or address.
  certificate_invalid,        ///< Any other fault of the peer's certificate.
  certificate_missing,        ///< A client showed none, and one is required.
  refused_by_peer,            ///< The peer sent a fatal alert.
  protocol_error,             ///< What came is not TLS, was damaged, or has no version, cipher or protocol in common.
  truncated,                  ///< The stream ended without close_notify.
};

/// The category of `tls_errc`.
[[nodiscard]] const std::error_category& tls_category() noexcept;

/// Lets a `tls_errc` be compared with a `std::error_code`.
[[nodiscard]] inline std::error_code make_error_code(tls_errc code) noexcept {
  return {static_cast<int>(code), tls_category()};
}

}  // namespace gyre

template <>
struct std::is_error_code_enum<gyre::tls_errc> : std::true_type {};
