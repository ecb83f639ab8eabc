#pragma once

#include <gyre/detail/file/file_waits.hpp>
#include <gyre/detail/io/handle.hpp>
#include <gyre/io/bytes.hpp>

#include <cstddef>
#include <memory>
#include <utility>

namespace gyre::detail {

/// Files and pipes share the waits that use no offset, which throw `std::system_error` on failure.
class sequential_file : public handle {
 public:
  /// Reads what comes next, at most `buffer.size()` bytes. Gives 0 at the end.
  ///
  /// Cancellation: safe. Bytes already taken are returned; otherwise none are consumed.
  file_wait<std::size_t> read_some(mutable_bytes buffer) noexcept {
    return {shared_descriptor(), buffer, {.writes = false, .whole = false, .kind = kind_}};
  }

  /// Writes at least one of the bytes, and gives the count.
  ///
  /// Cancellation: safe. Bytes already written are counted; otherwise none are written.
  file_wait<std::size_t> write_some(held<const_bytes> bytes) noexcept {
    return {shared_descriptor(), std::move(bytes), {.writes = true, .whole = false, .kind = kind_}};
  }

  /// Writes all the bytes.
  ///
  /// Cancellation: an unknown part may have been written, so every later write fails with `broken_pipe`.
  file_wait<void> write_all(held<const_bytes> bytes) noexcept {
    return {shared_descriptor(), std::move(bytes), {.writes = true, .whole = true, .kind = kind_}};
  }

  // Gyre's own.
  static constexpr bool may_end_inside_a_line = true;

 protected:
  sequential_file() = default;
  sequential_file(std::shared_ptr<descriptor> opened, file_kind kind) noexcept
      : handle(std::move(opened)), kind_(kind) {}

  [[nodiscard]] file_kind kind() const noexcept { return kind_; }

 private:
  file_kind kind_ = file_kind::storage;
};

}  // namespace gyre::detail
