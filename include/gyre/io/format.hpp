// Formatting with fmt. Each type takes the specifications of a string, such as `{:>21}`.
#pragma once

#include <gyre/core/loop_state.hpp>
#include <gyre/driver/driver.hpp>
#include <gyre/io/endpoint.hpp>
#include <gyre/io/handle.hpp>
#include <gyre/io/memory_stream.hpp>
#include <gyre/io/process.hpp>

#include <fmt/core.h>

#include <concepts>
#include <string_view>

namespace gyre {
class tls_stream;
}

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

template <class T, class... Listed>
concept one_of = (std::same_as<T, Listed> || ...);

template <class T>
concept formats_as_text = std::derived_from<T, handle> ||
                          one_of<T, endpoint, memory_stream, tls_stream, process, exit_status, loop_state, driver>;

}  // namespace gyre::detail

template <gyre::detail::formats_as_text T>
struct fmt::formatter<T> : gyre::detail::text_formatter {};
