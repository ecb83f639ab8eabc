// Whole files, and names in the file system.
#pragma once

#include <gyre/file/file.hpp>
#include <gyre/io/bytes.hpp>
#include <gyre/io/held.hpp>
#include <gyre/io/path_text.hpp>
#include <gyre/task/task.hpp>

#include <cstddef>
#include <string>
#include <vector>

namespace gyre {

/// Each of these calls throws `std::system_error` that names the path.

/// Reads a whole file. One of more than `max_size` bytes fails as `file_too_large`, unread if it knows its size.
///
/// Cancellation: safe.
task<std::string> read_file(path_text path, std::size_t max_size = std::size_t{256} << 20);

/// Creates or empties the file, and writes the bytes.
///
/// Cancellation: like a failure, it may leave a part of them.
task<> write_file(path_text path, held<const_bytes> bytes);

/// The same, but readers and crashes find the old content or the new, never a part: the bytes go to a file beside it,
/// which is synced and renamed. The owner, group, permissions and access list are kept. If the process may not keep the
/// owner or the group, their set-id bit goes, and the new group gets no more than others have. A symbolic link is
/// itself replaced.
///
/// Cancellation: like a failure, it leaves the old file and nothing else, unless the new one is already in place.
task<> replace_file(path_text path, held<const_bytes> bytes);

/// Asks the file system about a path. It follows symbolic links.
///
/// Cancellation: safe.
task<file_status> status_of(path_text path);

/// The names in a directory, sorted, without `.` and `..`.
///
/// Cancellation: as for `offload`.
task<std::vector<std::string>> list_directory(path_text path);

/// Each is one system call. `rename_file` replaces `to` if it exists, and `remove_directory` takes only an empty one.
///
/// Cancellation: either it has happened and the task returns, or it has not.
task<> rename_file(path_text from, path_text to);
task<> remove_file(path_text path);
task<> create_directory(path_text path, unsigned permissions = 0777);
task<> remove_directory(path_text path);

}  // namespace gyre
