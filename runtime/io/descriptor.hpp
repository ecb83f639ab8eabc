// An open file, shared by its handle and the operations on it.
//
// The kernel cancels nothing when a descriptor is closed, and a request that is queued but not yet submitted would
// reach whatever file got the number next. So closing first interrupts the operations, on their loop, and the number is
// given up when the last has completed.
#pragma once

#include <gyre/detail/base/spin_lock.hpp>
#include <gyre/detail/io/io_wait.hpp>
#include <gyre/io/endpoint.hpp>
#include "os/unique_fd.hpp"

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <variant>

namespace gyre::detail {

/// The most bytes in one request: a completion counts in an `int`.
inline constexpr std::size_t max_transfer = std::size_t{1} << 30;

/// The result of a system call as a completion gives it.
inline int as_completion(long result) noexcept { return result < 0 ? -errno : static_cast<int>(result); }

/// A number that no other file or stream of the process has had.
std::uint64_t new_identity() noexcept;
inline connection_id as_connection(std::uint64_t identity) noexcept { return static_cast<connection_id>(identity); }

class descriptor : public std::enable_shared_from_this<descriptor> {
 public:
  /// What errors and dumps call the file. An address is kept as it is, and turned into text only when needed.
  using label = std::variant<endpoint, std::string>;

  /// The last two hold an address, which somebody may want as soon as they are closed.
  enum class kind : std::uint8_t { stream, listener, datagrams };

  static std::shared_ptr<descriptor> make(unique_fd fd, label name, kind what = kind::stream);
  descriptor(unique_fd fd, label name, kind what) noexcept;

  /// For an operation that has entered.
  [[nodiscard]] int fd() const noexcept { return fd_.get(); }
  [[nodiscard]] int fd_if_open() noexcept;

  [[nodiscard]] std::uint64_t identity() const noexcept { return identity_; }
  [[nodiscard]] connection_id connection() const noexcept { return as_connection(identity_); }
  [[nodiscard]] bool carries_datagrams() const noexcept { return kind_ == kind::datagrams; }
  [[nodiscard]] const label& subject() const noexcept { return label_; }
  [[nodiscard]] std::string name() const;

  /// Takes a place for an operation on `loop`. Gives 0, or the `errno` that the operation is to fail with.
  /// Throws: `std::logic_error` if the place is taken, or another loop has the other.
  int enter(descriptor_wait& request, direction way, executor& loop);
  void leave(direction way) noexcept;

  /// Keeps the file open until `leave(direction::neither)`. Closing does not interrupt such a use. False if closed.
  bool share() noexcept;

  /// Whether the last read was small and nothing has been written since. For an operation that has entered.
  [[nodiscard]] bool is_trickling() const noexcept { return trickling_; }
  void set_trickling(bool small_read) noexcept { trickling_ = small_read; }

  /// While a socket's error queue holds something, a ring takes the socket for ready, and its receive spins.
  /// Relaxed, because it only chooses a way to wait.
  void note_error_queue() noexcept { may_have_error_queue_.store(true, std::memory_order_relaxed); }
  [[nodiscard]] bool may_have_error_queue() const noexcept {
    return may_have_error_queue_.load(std::memory_order_relaxed);
  }

  /// Fails all later writes, because an unknown part of one has been sent.
  void tear_output() noexcept;
  [[nodiscard]] bool output_is_torn() noexcept;

  void close() noexcept;

 private:
  static void receive_close(void* address) noexcept;
  void interrupt_operations() noexcept;
  [[nodiscard]] bool on_a_loop() const noexcept { return operations_[0] != nullptr || operations_[1] != nullptr; }
  [[nodiscard]] bool in_use() const noexcept { return on_a_loop() || sharers_ != 0; }

  const std::uint64_t identity_;
  const label label_;
  unique_fd fd_;
  const kind kind_;
  std::atomic<bool> may_have_error_queue_{false};

  spin_lock lock_;  ///< Guards the rest, and the closing of `fd_`.
  bool closed_ = false;
  bool output_torn_ = false;
  bool trickling_ = false;  ///< Belongs to the loop that has an operation in flight.
  std::uint32_t sharers_ = 0;
  executor* loop_ = nullptr;
  std::array<descriptor_wait*, 2> operations_{};  ///< By direction.
  std::shared_ptr<descriptor> kept_for_close_;    ///< While a request to close is on its way to the loop.
};

/// Its name, or words for there being none.
std::string name_of(const descriptor* file);

}  // namespace gyre::detail
