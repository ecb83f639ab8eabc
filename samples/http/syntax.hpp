// The parts of HTTP's grammar that llhttp does not check, or does not tell apart.
#pragma once

#include <string_view>

namespace http {

/// Whether a header's name or value is `word`, in any letter case.
bool same_word(std::string_view given, std::string_view word) noexcept;

/// Whether a value of `Host` is a name or an address, with a port or without. It may be empty.
bool is_host(std::string_view value) noexcept;

/// The last of the codings in a value of `Transfer-Encoding`.
std::string_view final_coding(std::string_view value) noexcept;

/// The status for a request that llhttp has refused in its first line, of which `start` has come: 501 if only the
/// method is unknown, otherwise 400, and 0 while that is still open.
int judge_request_line(std::string_view start) noexcept;

}  // namespace http
