#include <gyre/detail/io/text_formatter.hpp>

#include <fmt/format.h>

#include <array>

namespace gyre::detail {

fmt::format_context::iterator text_formatter::write(std::string_view text, fmt::format_context& context) const {
  return formatter::format(fmt::string_view(text), context);
}

fmt::format_context::iterator text_formatter::format(loop_state state, fmt::format_context& context) const {
  constexpr std::array names{"not_started", "started", "shutting_down", "shutdown", "terminated"};
  return write(names.at(static_cast<std::size_t>(state)), context);
}

fmt::format_context::iterator text_formatter::format(driver kind, fmt::format_context& context) const {
  constexpr std::array names{"automatic", "io_uring", "epoll", "blocking_queue"};
  return write(names.at(static_cast<std::size_t>(kind)), context);
}

}  // namespace gyre::detail
