#pragma once

#include <gyre/io/io_wait.hpp>

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <utility>

namespace gyre::detail {

class [[nodiscard]] read_wait final : public descriptor_wait {
 public:
  read_wait(std::shared_ptr<descriptor> source, std::span<std::byte> buffer) noexcept
      : descriptor_wait(std::move(source), direction::reading), buffer_(buffer) {}

  bool start(waiter who) { return buffer_.empty() ? end_with(0) : descriptor_wait::start(who); }
  [[nodiscard]] std::size_t take() const { return static_cast<std::size_t>(checked_result()); }

 private:
  void prepare_on(int fd, io_uring_sqe& sqe) noexcept override;
  [[nodiscard]] std::string action() const override { return action_of("read from"); }

  std::span<std::byte> buffer_;
};

class basic_write_wait : public descriptor_wait {
 protected:
  basic_write_wait(std::shared_ptr<descriptor> sink, std::span<const std::byte> bytes) noexcept
      : descriptor_wait(std::move(sink), direction::writing), bytes_(bytes) {}
  basic_write_wait(basic_write_wait&&) = default;
  ~basic_write_wait() = default;

  /// Drops `count` bytes from the front, and says whether any are left.
  bool consume(std::size_t count) noexcept {
    bytes_ = bytes_.subspan(count);
    return !bytes_.empty();
  }

 private:
  void prepare_on(int fd, io_uring_sqe& sqe) noexcept final;
  [[nodiscard]] std::string action() const final { return action_of("write to"); }

  std::span<const std::byte> bytes_;
};

class [[nodiscard]] write_some_wait final : public basic_write_wait {
 public:
  write_some_wait(std::shared_ptr<descriptor> sink, std::span<const std::byte> bytes) noexcept
      : basic_write_wait(std::move(sink), bytes) {}

  [[nodiscard]] std::size_t take() const { return static_cast<std::size_t>(checked_result()); }
};

class [[nodiscard]] write_all_wait final : public basic_write_wait {
 public:
  write_all_wait(std::shared_ptr<descriptor> sink, std::span<const std::byte> bytes) noexcept
      : basic_write_wait(std::move(sink), bytes) {}

  void take() const { static_cast<void>(checked_result()); }

 private:
  bool advance(int result) noexcept override { return result >= 0 && consume(static_cast<std::size_t>(result)); }
  void on_finished() noexcept override;
};

/// Waits until an operation in one direction would not have to.
class [[nodiscard]] readiness_wait final : public descriptor_wait {
 public:
  readiness_wait(std::shared_ptr<descriptor> watched, direction way) noexcept
      : descriptor_wait(std::move(watched), way) {}

  void take() const { static_cast<void>(checked_result()); }

 private:
  void prepare_on(int fd, io_uring_sqe& sqe) noexcept override;
  [[nodiscard]] std::string action() const override;
};

class [[nodiscard]] shutdown_write_wait final : public descriptor_wait {
 public:
  explicit shutdown_write_wait(std::shared_ptr<descriptor> sink) noexcept
      : descriptor_wait(std::move(sink), direction::writing) {}

  void take() const { static_cast<void>(checked_result()); }

 private:
  void prepare_on(int fd, io_uring_sqe& sqe) noexcept override;
  [[nodiscard]] std::string action() const override { return action_of("shut down writing to"); }
};

}  // namespace gyre::detail
