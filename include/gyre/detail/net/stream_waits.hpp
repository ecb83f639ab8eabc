#pragma once

#include <gyre/detail/io/io_wait.hpp>
#include <gyre/io/bytes.hpp>
#include <gyre/io/held.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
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
  bool needs_more(int result) noexcept override;
  [[nodiscard]] std::string action() const override { return action_of("read from"); }

  std::span<std::byte> buffer_;
};

class basic_write_wait : public descriptor_wait {
 protected:
  basic_write_wait(std::shared_ptr<descriptor> sink, held<const_bytes>&& bytes) noexcept
      : descriptor_wait(std::move(sink), direction::writing), bytes_(bytes.view()), keeper_(bytes.take_keeper()) {}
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
  keeper keeper_;
};

class [[nodiscard]] write_some_wait final : public basic_write_wait {
 public:
  write_some_wait(std::shared_ptr<descriptor> sink, held<const_bytes>&& bytes) noexcept
      : basic_write_wait(std::move(sink), std::move(bytes)) {}

  [[nodiscard]] std::size_t take() const { return static_cast<std::size_t>(checked_result()); }
};

class [[nodiscard]] write_all_wait final : public basic_write_wait {
 public:
  write_all_wait(std::shared_ptr<descriptor> sink, held<const_bytes>&& bytes) noexcept
      : basic_write_wait(std::move(sink), std::move(bytes)) {}

  void take() const { static_cast<void>(checked_result()); }

 private:
  bool needs_more(int result) noexcept override { return result >= 0 && consume(static_cast<std::size_t>(result)); }
  void on_finished() noexcept override;
};

/// Room for a `msghdr`, without its header file.
struct message_header {
  alignas(void*) std::array<std::byte, 7 * sizeof(void*)> bytes{};
};

class basic_gather_wait : public descriptor_wait {
 public:
  basic_gather_wait(std::shared_ptr<descriptor> sink, held<std::span<const const_bytes>>&& pieces, bool whole) noexcept
      : descriptor_wait(std::move(sink), direction::writing),
        pieces_(pieces.view()),
        keeper_(pieces.take_keeper()),
        whole_(whole) {
    skip_sent(0);
  }

 protected:
  basic_gather_wait(basic_gather_wait&&) = default;
  ~basic_gather_wait() = default;

 private:
  void skip_sent(std::size_t count) noexcept;
  void prepare_on(int fd, io_uring_sqe& sqe) noexcept final;
  bool needs_more(int result) noexcept final;
  void on_finished() noexcept final;
  [[nodiscard]] std::string action() const final { return action_of("write to"); }

  std::span<const const_bytes> pieces_;
  keeper keeper_;
  std::size_t sent_of_first_ = 0;
  message_header header_;
  bool whole_;
};

template <class T>
class [[nodiscard]] gather_wait final : public basic_gather_wait {
 public:
  using basic_gather_wait::basic_gather_wait;
  T take() const { return static_cast<T>(checked_result()); }  // NOLINT(modernize-use-nodiscard): `T` may be void
};

class basic_accept_wait : public descriptor_wait {
 public:
  explicit basic_accept_wait(std::shared_ptr<descriptor> listener) noexcept
      : descriptor_wait(std::move(listener), direction::reading) {}

 protected:
  basic_accept_wait(basic_accept_wait&&) = default;
  ~basic_accept_wait() = default;

  /// Named after the peer if that has an IP address, and otherwise after the listener.
  std::shared_ptr<descriptor> accepted();

 private:
  void prepare_on(int fd, io_uring_sqe& sqe) noexcept final;
  void complete(int result, std::uint32_t flags) noexcept final;
  bool needs_more(int result) noexcept final;
  [[nodiscard]] std::string action() const final { return action_of("accept on"); }

  std::array<std::uint32_t, 7> peer_{};
  std::uint32_t peer_size_ = 0;
};

template <class Stream>
class [[nodiscard]] accept_wait final : public basic_accept_wait {
 public:
  using basic_accept_wait::basic_accept_wait;
  Stream take() { return Stream(accepted()); }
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
