// Waits for the kernel.
//
// Each ends only on its own completion, whatever asked it to stop, so the kernel has always let go of its buffers and a
// result that raced with cancellation is still given.
#pragma once

#include <gyre/detail/driver/operation.hpp>
#include <gyre/detail/task/basic_wait.hpp>

#include <cstdint>
#include <memory>
#include <string>
#include <system_error>

namespace gyre::detail {

class descriptor;

/// One request, or several in a row. A derived class describes it in `prepare`.
class io_wait : protected operation, public basic_wait {
 public:
  /// Throws: `std::logic_error` on a blocking-queue loop.
  bool start(waiter who);
  void cancel() noexcept override;
  [[nodiscard]] std::string describe() const final { return action(); }

  [[nodiscard]] std::error_code error() const noexcept {
    return result_ < 0 ? std::error_code(-result_, std::system_category()) : std::error_code();
  }

 protected:
  io_wait() = default;
  io_wait(io_wait&&) = default;
  ~io_wait() = default;

  /// The operation and its subject, such as `read from 127.0.0.1:80`, for errors and dumps.
  [[nodiscard]] virtual std::string action() const = 0;

  /// Takes the kernel's answer to one request. True if another is needed.
  virtual bool needs_more(int /*result*/) noexcept { return false; }

  /// Called once a wait that was submitted has its result, before the waiter is queued.
  virtual void on_finished() noexcept {}

  /// Has this wait's further requests carried out with ordinary system calls. Says whether they were already.
  bool avoid_ring() noexcept {
    const bool before = avoids_ring_;
    avoids_ring_ = true;
    return before;
  }
  [[nodiscard]] bool avoids_ring() const noexcept { return avoids_ring_; }

  static void require_io(waiter who);
  void submit(waiter who) noexcept;

  /// Ends the wait early, as `operation_canceled` unless it is also cancelled.
  void interrupt() noexcept;

  /// For `start`: ends the wait before it is submitted, with a count or a negated `errno`. Returns true.
  bool end_with(int result) noexcept {
    result_ = result;
    return true;
  }

  [[nodiscard]] int raw_result() const noexcept { return result_; }

  /// The kernel's last answer. Throws: `std::system_error` if it is a failure.
  [[nodiscard]] int checked_result() const {
    if (result_ < 0) throw_error();
    return result_;
  }
  [[noreturn]] virtual void throw_error() const;

  void complete(int result, std::uint32_t flags) noexcept override;

  // For `complete`: one or the other.
  void submit_again() noexcept;
  void conclude(int result) noexcept;

 private:
  void hand_to_driver() noexcept;

  // These fill the padding of the last base, which counts in the frame of every connection.
  bool in_flight_ = false;
  bool avoids_ring_ = false;
  enum class stop : std::uint8_t { not_asked, interrupted, cancelled } stop_ = stop::not_asked;
  int result_ = 0;
};

/// Which of a descriptor's two places an operation takes. Any number, on any loops, may take `neither`.
enum class direction : std::uint8_t { reading, writing, neither };

/// A request on a descriptor that Gyre owns, which stays open until the request has ended.
class descriptor_wait : public io_wait {
 public:
  void cancel() noexcept final;

  /// Throws: `std::logic_error` if another operation has the same direction, or is on another loop.
  bool start(waiter who);

 protected:
  descriptor_wait(std::shared_ptr<descriptor> target, direction way) noexcept : target_(std::move(target)), way_(way) {}
  descriptor_wait(descriptor_wait&&) = default;
  ~descriptor_wait() = default;

  /// Takes this operation's place. False if that ends the wait instead.
  bool enter(waiter who);

  /// Describes the request on `fd`.
  virtual void prepare_on(int fd, io_uring_sqe& sqe) noexcept = 0;

  [[nodiscard]] const std::shared_ptr<descriptor>& target() const noexcept { return target_; }
  void set_target(std::shared_ptr<descriptor> made) noexcept { target_ = std::move(made); }

  void prepare_readiness(io_uring_sqe& sqe) const noexcept;

  /// `verb` and the descriptor's name.
  [[nodiscard]] std::string action_of(const char* verb) const;

  void on_finished() noexcept override;
  [[noreturn]] void throw_error() const override;

 private:
  friend class descriptor;

  void prepare(io_uring_sqe& sqe) noexcept final;
  [[nodiscard]] std::uint64_t file_identity() const noexcept final;

  std::shared_ptr<descriptor> target_;
  direction way_;
};

/// For what no request can describe: the loop makes a non-blocking call itself, and asks the kernel only for readiness.
class direct_wait : public descriptor_wait {
 public:
  bool start(waiter who);

 protected:
  using descriptor_wait::descriptor_wait;
  direct_wait(direct_wait&&) = default;
  ~direct_wait() = default;

  /// Gives a count or a negated `errno`. After `-EAGAIN` it is called again once `fd` is ready.
  virtual int attempt(int fd) noexcept = 0;

  void prepare_on(int fd, io_uring_sqe& sqe) noexcept override;
  void complete(int result, std::uint32_t flags) noexcept override;
};

}  // namespace gyre::detail
