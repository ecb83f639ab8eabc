#pragma once

#include <gyre/detail/base/connection_id.hpp>

#include <memory>
#include <string>
#include <utility>

namespace gyre::detail {

class descriptor;

/// The owner of a descriptor belongs to a loop only while it has an operation in flight, so moving it into a task on
/// another loop hands it over. One read and one write may be in flight at once, on one loop.
class handle {
 public:
  /// Closes it, as the destructor does: from any thread, without blocking. Operations in flight end with their result
  /// or with `operation_canceled`, later ones fail with `bad_file_descriptor`, and the descriptor goes after the last.
  void close() noexcept;

  /// False once it is closed or moved from, and if it was never opened.
  [[nodiscard]] bool is_open() const noexcept;

  /// The descriptor, or -1 once closed. It stays Gyre's, and that of a socket is non-blocking.
  [[nodiscard]] int native_handle() const noexcept;

  /// What errors call it: an address, a path or the like.
  [[nodiscard]] std::string to_string() const;

  // Gyre's own.
  [[nodiscard]] connection_id connection() const noexcept;

 protected:
  handle() = default;
  explicit handle(std::shared_ptr<descriptor> opened) noexcept : descriptor_(std::move(opened)) {}
  handle(handle&&) = default;
  handle& operator=(handle&& other) noexcept;
  ~handle() { close(); }

  /// Null if this was moved from, or never opened.
  [[nodiscard]] const std::shared_ptr<descriptor>& shared_descriptor() const noexcept { return descriptor_; }

 private:
  std::shared_ptr<descriptor> descriptor_;
};

}  // namespace gyre::detail
