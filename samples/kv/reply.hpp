// What a command answers, and how that is written in RESP.
#pragma once

#include "blob.hpp"

#include <gyre/gyre.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

namespace kv {

struct status {
  std::string_view text;
};

struct error {
  std::string text;
};

/// Says that the next `size` replies are one array.
struct array_of {
  std::size_t size;
};

using reply = std::variant<std::int64_t, blob, status, error, array_of>;

inline constexpr status ok{"OK"};
inline constexpr const char* not_an_integer = "value is not an integer or out of range";

using writer = gyre::buffered_writer<gyre::tcp_stream>;

void append_reply(writer& output, const reply& answer);

}  // namespace kv
