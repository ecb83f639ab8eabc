#pragma once

#include <gyre/driver/driver.hpp>
#include <gyre/executor/loop_state.hpp>

#include <fmt/core.h>

#include <string_view>

namespace gyre::detail {

/// Hands over to compiled code, so that users need not include <fmt/format.h>.
class text_formatter : public fmt::formatter<fmt::string_view> {
 public:
  template <class T>
  fmt::format_context::iterator format(const T& value, fmt::format_context& context) const {
    return write(value.to_string(), context);
  }
  fmt::format_context::iterator format(loop_state state, fmt::format_context& context) const;
  fmt::format_context::iterator format(driver kind, fmt::format_context& context) const;

 private:
  fmt::format_context::iterator write(std::string_view text, fmt::format_context& context) const;
};

}  // namespace gyre::detail
