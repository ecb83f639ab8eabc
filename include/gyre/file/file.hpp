#pragma once

#include <gyre/detail/file/sequential_file.hpp>
#include <gyre/io/path_text.hpp>
#include <gyre/task/task.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

namespace gyre {

/// What a file is opened for, and what happens if it is missing or exists.
enum class file_mode : std::uint8_t {
  read,        ///< It must exist.
  write,       ///< It is created, or emptied.
  append,      ///< It is created if need be, and every write goes to its end, `write_at` too.
  update,      ///< For reading and writing. It must exist.
  read_write,  ///< The same, but it is created if need be.
  create_new,  ///< The same, but it must not exist.
};

/// What the file system knows of a file.
struct file_status {
  std::uint64_t size = 0;                            ///< In bytes.
  std::chrono::system_clock::time_point modified{};  ///< When its content last changed.
  unsigned permissions = 0;                          ///< Such as 0644.
  bool is_regular = false;
  bool is_directory = false;
};

/// An open file. Any number of calls with an offset may be in flight, on any loops; `read_some`, `write_some` and
/// `write_all` use the file's own position, which lets it be buffered and copied as a stream is.
///
/// Each call throws `std::system_error` on failure. A request that the disk is already working on is waited for, and
/// its result is given, whatever cancels or closes meanwhile.
class file : public detail::sequential_file {
 public:
  file() = default;

  /// Opens a file. A new one gets `permissions`, less the umask. Directories and pipes are refused. If another
  /// process has a lease on it, this waits until that has ended.
  ///
  /// Cancellation: a file that was opened is returned.
  static task<file> open(path_text path, file_mode mode = file_mode::read, unsigned permissions = 0666);

  /// Opens `name` for reading, if it leads to a file within `directory`. It is for names that come from outside: the
  /// kernel refuses, as `cross_device_link`, an absolute name or link and any that leaves the directory on its way.
  ///
  /// Cancellation: a file that was opened is returned.
  static task<file> open_beneath(path_text directory, path_text name);

  /// Takes over the descriptor of a file, such as one opened with `O_DIRECT`. On failure it is still the caller's.
  [[nodiscard]] static file adopt(int fd);

  /// Fills `buffer` from `offset` on, and gives the count, which is less only at the end of the file.
  ///
  /// Cancellation: safe; it can be repeated.
  detail::file_wait<std::size_t> read_at(std::uint64_t offset, mutable_bytes buffer) noexcept {
    return {shared_descriptor(), buffer, {.writes = false, .whole = true, .offset = offset, .kind = kind()}};
  }

  /// Writes all the bytes at `offset`.
  ///
  /// Cancellation: a part may have been written; it can be repeated.
  detail::file_wait<void> write_at(std::uint64_t offset, held<const_bytes> bytes) noexcept {
    return {shared_descriptor(), std::move(bytes), {.writes = true, .whole = true, .offset = offset, .kind = kind()}};
  }

  /// Asks the file system about the file.
  ///
  /// Cancellation: safe.
  [[nodiscard]] task<file_status> status() const;
  [[nodiscard]] task<std::uint64_t> size() const;

  /// Waits until what has been written is on the disk. `sync_data` leaves out metadata that a read does not need.
  ///
  /// Cancellation: either it has happened and the task returns, or it may not have.
  task<> sync();
  task<> sync_data();

  /// Cuts the file to `size` bytes, or extends it with zeros.
  ///
  /// Cancellation: either it has happened and the task returns, or it has not.
  task<> truncate(std::uint64_t size);

  /// Reserves the disk space for the first `size` bytes, and extends the file if it is shorter.
  ///
  /// Cancellation: a part may have been reserved.
  task<> allocate(std::uint64_t size);

  // Gyre's own.
  file(std::shared_ptr<detail::descriptor> opened, detail::file_kind kind) noexcept
      : sequential_file(std::move(opened), kind) {}
};

}  // namespace gyre
