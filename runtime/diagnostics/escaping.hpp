#pragma once

#include <string>
#include <string_view>

namespace gyre::detail {

// Each gives `text` in quotes. Both formats require UTF-8, so bytes that are not become U+FFFD.

std::string as_json_string(std::string_view text);
std::string as_label_value(std::string_view text);

}  // namespace gyre::detail
