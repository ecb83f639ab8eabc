// Reads and writes of what is not a socket of Gyre's: files, pipes, terminals and the standard streams.
#pragma once

#include <gyre/detail/io/io_wait.hpp>
#include <gyre/io/bytes.hpp>
#include <gyre/io/held.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

namespace gyre::detail {

/// What it takes to use a descriptor without blocking the loop and without `SIGPIPE`.
enum class file_kind : std::uint8_t {
  cached_file,  ///< A regular file without `O_DIRECT`. The driver does it all.
  storage,      ///< The same for any other file, or a plain device.
  own_pipe,     ///< A pipe or terminal whose open file is Gyre's alone, and non-blocking.
  shared_pipe,  ///< One that must stay blocking. Where the kernel cannot be told not to wait, a thread makes the call.
  shared_socket,  ///< The same for a socket, whose calls can always be told so.
};

struct file_transfer {
  bool writes;
  bool whole;                                          ///< Whether to go on after a short count, other than 0.
  std::optional<std::uint64_t> offset = std::nullopt;  ///< By default, the file's own position.
  file_kind kind = file_kind::storage;
};

class basic_file_wait : public direct_wait {
 public:
  /// A read writes to the `bytes`.
  basic_file_wait(std::shared_ptr<descriptor> file, held<const_bytes>&& bytes, const file_transfer& wanted) noexcept
      : direct_wait(std::move(file), place_for(wanted)), bytes_(std::move(bytes)), wanted_(wanted) {}

  bool start(waiter who);

 protected:
  basic_file_wait(basic_file_wait&&) = default;
  ~basic_file_wait() = default;

  [[nodiscard]] std::size_t checked_count() const {
    static_cast<void>(checked_result());
    return count_;
  }

 private:
  static direction place_for(const file_transfer& wanted) noexcept {
    if (wanted.offset) return direction::neither;
    return wanted.writes ? direction::writing : direction::reading;
  }

  [[nodiscard]] bool is_direct() const noexcept;
  [[nodiscard]] std::span<std::byte> next_bytes() const noexcept;

  [[nodiscard]] bool is_on_cached_file() const noexcept final { return wanted_.kind == file_kind::cached_file; }
  int attempt(int fd) noexcept final;
  void prepare_on(int fd, io_uring_sqe& sqe) noexcept final;
  bool needs_more(int result) noexcept final;
  void complete(int result, std::uint32_t flags) noexcept final;
  void on_finished() noexcept final;
  [[nodiscard]] std::string action() const final { return action_of(wanted_.writes ? "write to" : "read from"); }

  held<const_bytes> bytes_;
  file_transfer wanted_;
  std::size_t count_ = 0;
};

template <class T>
class [[nodiscard]] file_wait final : public basic_file_wait {
 public:
  using basic_file_wait::basic_file_wait;
  T take() const { return static_cast<T>(checked_count()); }  // NOLINT(modernize-use-nodiscard): `T` may be void
};

}  // namespace gyre::detail
