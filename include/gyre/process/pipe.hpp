#pragma once

#include <gyre/detail/file/sequential_file.hpp>
#include <gyre/task/task.hpp>

#include <memory>
#include <utility>

namespace gyre {

/// One end of a pipe, or a standard stream. Writing where nobody reads fails with `broken_pipe`, never `SIGPIPE`.
class pipe_stream : public detail::sequential_file {
 public:
  pipe_stream() = default;

  /// Takes over the descriptor of a pipe, FIFO, terminal, socket or file. Other processes may share its open file, so
  /// its flags are left alone, and `native_handle` may differ from `fd`.
  /// Throws: `std::system_error`. It is then still the caller's.
  [[nodiscard]] static pipe_stream adopt(int fd);

  /// Closes this end, which is how a pipe's reader learns of the end. An adopted socket stays open for reading.
  ///
  /// Cancellation: checked on entry.
  /// Throws: `std::system_error`, also if it is closed already.
  task<> shutdown_write();

  // Gyre's own.
  pipe_stream(std::shared_ptr<detail::descriptor> opened, detail::file_kind kind) noexcept
      : sequential_file(std::move(opened), kind) {}
};

/// What is written to `writer` can be read from `reader`.
struct pipe_ends {
  pipe_stream reader;
  pipe_stream writer;
};

/// Makes a pipe. Throws: `std::system_error`.
[[nodiscard]] pipe_ends make_pipe();

/// Each gives a stream of its own on the process's descriptor, whatever kind of file that is. The descriptor is never
/// made non-blocking, and stays open when the stream closes. Nothing is shared with the buffers of `<cstdio>`.
/// Throws: `std::system_error`.
[[nodiscard]] pipe_stream standard_input();
[[nodiscard]] pipe_stream standard_output();
[[nodiscard]] pipe_stream standard_error();

}  // namespace gyre
