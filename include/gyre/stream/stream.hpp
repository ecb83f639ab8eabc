#pragma once

#include <gyre/io/bytes.hpp>
#include <gyre/task/task.hpp>

#include <concepts>
#include <cstddef>
#include <string>
#include <system_error>
#include <type_traits>

namespace gyre {
namespace detail {

/// A stream, such as TLS, that may count bytes as written before they have left.
template <class S>
concept holds_bytes_back = requires(S& sink) { sink.flush(); };

template <class A, class T>
concept awaits_to = awaitable<A> && std::same_as<awaited<A>, T>;

}  // namespace detail

/// A source of bytes. `read_some` gives 0 only at the end, or for an empty buffer; cancelled, it loses nothing.
template <class S>
concept readable_stream = requires(S& source, mutable_bytes buffer) {
  { source.read_some(buffer) } -> detail::awaits_to<std::size_t>;
};

/// A sink for bytes. `write_some` takes at least one of them; cancelled, it can be resumed.
template <class S>
concept writable_stream = requires(S& sink, const_bytes bytes) {
  { sink.write_some(bytes) } -> detail::awaits_to<std::size_t>;
  { sink.write_all(bytes) } -> detail::awaitable;
};

/// Bytes in both directions: TCP, Unix sockets, TLS, pipes and `memory_stream`. Each call may give a wait or a task.
/// A stream that has `std::string to_string() const` is named by it in errors.
template <class S>
concept stream = readable_stream<S> && writable_stream<S> && requires(S& both) {
  { both.shutdown_write() } -> detail::awaitable;
  both.close();
};

/// What can be wrong with the content of a stream. Thrown as `std::system_error`.
enum class stream_errc {  // NOLINT(performance-enum-size): an error code is an int
  unexpected_end = 1,     ///< It ended inside a line, frame or count. Equal to `std::errc::connection_aborted`.
  too_long,               ///< A line, frame or count is over its limit. Equal to `std::errc::message_size`.
};

/// Lets a `stream_errc` be compared with a `std::error_code`.
[[nodiscard]] std::error_code make_error_code(stream_errc failure) noexcept;

namespace detail {

/// Whether a last line without its end is usual, as in a text file. On a connection it has been cut off.
template <class S>
constexpr bool may_end_inside_a_line() noexcept {
  if constexpr (requires { S::may_end_inside_a_line; }) {
    return S::may_end_inside_a_line;
  } else {
    return !stream<S>;
  }
}

template <class S>
std::string name_of_stream(const S& named) {
  if constexpr (requires { std::string(named.to_string()); }) {
    return std::string(named.to_string());
  } else {
    return "a stream";
  }
}

}  // namespace detail
}  // namespace gyre

template <>
struct std::is_error_code_enum<gyre::stream_errc> : std::true_type {};
