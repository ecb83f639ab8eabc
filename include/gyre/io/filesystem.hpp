// Whole files, and names in the file system. Each call throws `std::system_error` that names the path.
#pragma once

#include <gyre/core/task.hpp>
#include <gyre/io/bytes.hpp>
#include <gyre/io/file.hpp>
#include <gyre/io/path_text.hpp>

#include <cstddef>
#include <string>
#include <vector>

namespace gyre {

/// A file of more than `max_size` bytes is refused with `file_too_large`, before it is read if it knows its size.
///
/// Cancellation: safe.
task<std::string> read_file(path_text path, std::size_t max_size = std::size_t{256} << 20);

/// Creates or empties the file, and writes the bytes, which must last until the task ends.
///
/// Cancellation: like a failure, it may leave a part of them.
task<> write_file(path_text path, const_bytes bytes);

/// The same, but readers and crashes find the old content or the new, never a part: the bytes go to a file beside it,
/// which is synced and renamed. The permissions are kept. A symbolic link is itself replaced.
///
/// Cancellation: like a failure, it leaves the old file and nothing else, unless the new one is already in place.
task<> replace_file(path_text path, const_bytes bytes);

/// Follows symbolic links.
///
/// Cancellation: safe.
task<file_status> status_of(path_text path);

/// The names in a directory, sorted, without `.` and `..`.
///
/// Cancellation: as for `offload`.
task<std::vector<std::string>> list_directory(path_text path);

/// Replaces `to` if it exists.
///
/// Cancellation: for this and the rest, either it has happened and the task returns, or it has not.
task<> rename_file(path_text from, path_text to);
task<> remove_file(path_text path);
task<> create_directory(path_text path, unsigned permissions = 0777);
task<> remove_directory(path_text path);

}  // namespace gyre
