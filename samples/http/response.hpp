#pragma once

#include <gyre/gyre.hpp>

#include <cstdint>
#include <string>
#include <string_view>

namespace http {

struct response {
  int status = 200;
  std::string body = {};
  std::string_view content_type = "text/plain";
  std::string_view allow = {};  ///< The methods that would have worked, for a 405.

  /// If it is open, its first `file_size` bytes take the place of `body`.
  gyre::file file = {};
  std::uint64_t file_size = 0;
};

/// A response whose body says what its status means.
response refusal(int status, std::string_view allow = {});

/// The status line and the headers, which last until the thread's next call. `connection` may be empty.
std::string_view head_of(const response& reply, std::string_view connection);

}  // namespace http
