#pragma once

#include <gyre/file/file.hpp>
#include <gyre/flow/offload.hpp>
#include <gyre/io/raw.hpp>
#include <gyre/task/task.hpp>

#include <liburing.h>

#include <string>
#include <utility>

namespace gyre::detail {

/// A wait for the request that one of liburing's `prep` functions describes.
template <class... Parameters>
ring_wait request(std::string action, void (*prepare)(io_uring_sqe*, Parameters...),
                  std::type_identity_t<Parameters>... arguments) {
  return {std::move(action), [&](io_uring_sqe& sqe) { prepare(&sqe, arguments...); }, ring_wait::author::gyre};
}

/// For a file of this type that is no pipe, socket or terminal.
file_kind storage_kind(int fd, mode_t type) noexcept;

/// `offload` on the threads that are kept for files.
template <class F>
auto file_call(F function) {
  return offload_wait(blocking_work::files, function);
}

/// What `statx` says. `path` must last until the task ends.
task<struct statx> ask_statx(int directory, const char* path, int flags, std::string action);
task<file_status> ask_for_status(int directory, const char* path, int flags, std::string action);

}  // namespace gyre::detail
