// Waits on what Gyre does not own or wrap.
#pragma once

#include <gyre/core/compiler_faults.hpp>
#include <gyre/core/unique_function.hpp>
#include <gyre/io/io_wait.hpp>

#include <array>
#include <cstdint>
#include <string>
#include <utility>

namespace gyre {

/// What `wait_ready` waits for.
enum class interest : std::uint8_t { read = 1, write = 2, read_or_write = 3 };

/// `interest::read | interest::write` waits for either.
constexpr interest operator|(interest one, interest other) noexcept {
  return one == other ? one : interest::read_or_write;
}

/// What `wait_ready` found. After a hang-up or an error, whatever was asked for counts as ready, because the call would
/// not block.
struct readiness {
  bool readable = false;
  bool writable = false;
  bool hung_up = false;
  bool failed = false;
};

namespace detail {

class [[nodiscard]] ready_wait final : public io_wait {
 public:
  ready_wait(int fd, interest wanted) noexcept : fd_(fd), wanted_(wanted) {}

  readiness take() const;  // NOLINT(modernize-use-nodiscard): with one interest there is nothing to learn

 private:
  void prepare(io_uring_sqe& sqe) noexcept override;
  [[nodiscard]] std::string action() const override;

  int fd_;
  interest wanted_;
};

class [[nodiscard]] ring_wait final : public io_wait {
 public:
  /// The answer to a user's request is given as it is. One of Gyre's own is made again if the ring gives up on it.
  enum class author : std::uint8_t { user, gyre };

  ring_wait(std::string action, const unique_function<void(io_uring_sqe&)>& describe_request, author by);

  [[nodiscard]] int take() const { return checked_result(); }

 private:
  void prepare(io_uring_sqe& sqe) noexcept override;
  void complete(int result, std::uint32_t flags) noexcept override;
  [[nodiscard]] std::string action() const override { return action_; }

  std::string action_;
  std::array<std::uint64_t, 8> request_{};
  author author_;
};

}  // namespace detail

/// Waits until a descriptor that another library owns is ready, and gives its `readiness`. The descriptor is not
/// changed, and must stay open until the wait has ended.
///
/// Cancellation: safe; it consumes nothing.
/// Throws: `std::system_error`.
inline detail::ready_wait wait_ready(int fd, interest wanted) noexcept { return {fd, wanted}; }

/// Calls `prepare(io_uring_sqe&)` at once, to fill in a zeroed SQE with liburing. Awaiting submits it, and gives the
/// result of its completion.
/// `action` names it in errors and dumps. What it points to must last until the wait has ended.
/// The epoll driver carries out only the operations that Gyre itself uses.
///
/// Cancellation: asks the kernel to stop, and waits for the completion. A result that it still gives is returned.
/// Throws: `std::system_error` for a negative result; `std::invalid_argument`, from the call, for a request that does
/// not have exactly one completion of its own, such as a multishot, zero-copy or linked one.
template <class Prepare>
detail::ring_wait ring_operation(std::string action, Prepare&& prepare) {
  detail::refuse_if_fragile<Prepare>();
  return {std::move(action), [&prepare](io_uring_sqe& sqe) { prepare(sqe); }, detail::ring_wait::author::user};
}

}  // namespace gyre
