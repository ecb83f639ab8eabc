// Formatting with fmt. Each type takes the specifications of a string, such as `{:>21}`.
#pragma once

#include <gyre/detail/io/handle.hpp>
#include <gyre/detail/io/text_formatter.hpp>
#include <gyre/driver/driver.hpp>
#include <gyre/executor/loop_state.hpp>
#include <gyre/io/endpoint.hpp>
#include <gyre/process/process.hpp>
#include <gyre/stream/memory_stream.hpp>

#include <fmt/core.h>

#include <concepts>

namespace gyre::detail {

template <class T, class... Listed>
concept one_of = (std::same_as<T, Listed> || ...);

template <class T>
concept formats_as_text =
    std::derived_from<T, handle> || one_of<T, endpoint, memory_stream, process, exit_status, loop_state, driver>;

}  // namespace gyre::detail

template <gyre::detail::formats_as_text T>
struct fmt::formatter<T> : gyre::detail::text_formatter {};
