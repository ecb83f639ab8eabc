#pragma once

#include <gyre/detail/io/io_wait.hpp>
#include <gyre/detail/net/stream_waits.hpp>
#include <gyre/io/bytes.hpp>
#include <gyre/io/endpoint.hpp>
#include <gyre/net/datagram.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>

namespace gyre::detail {

using native_address = std::array<std::uint32_t, 7>;

class [[nodiscard]] receive_datagram_wait final : public descriptor_wait {
 public:
  receive_datagram_wait(std::shared_ptr<descriptor> socket, mutable_bytes buffer) noexcept
      : descriptor_wait(std::move(socket), direction::reading), buffer_(buffer) {}

  [[nodiscard]] datagram take() const;

 private:
  void prepare_on(int fd, io_uring_sqe& sqe) noexcept override;
  void complete(int result, std::uint32_t flags) noexcept override;
  [[nodiscard]] std::string action() const override { return action_of("receive on"); }

  mutable_bytes buffer_;
  message_header header_;
  native_address sender_{};
};

class [[nodiscard]] send_datagram_wait final : public descriptor_wait {
 public:
  send_datagram_wait(std::shared_ptr<descriptor> socket, held<const_bytes>&& bytes,
                     const std::optional<endpoint>& receiver) noexcept
      : descriptor_wait(std::move(socket), direction::writing),
        outgoing_{bytes.view(), receiver},
        keeper_(bytes.take_keeper()) {}

  void take() const { static_cast<void>(checked_result()); }

 private:
  void prepare_on(int fd, io_uring_sqe& sqe) noexcept override;
  [[nodiscard]] std::string action() const override;

  outgoing_datagram outgoing_;
  keeper keeper_;
  message_header header_;
};

class [[nodiscard]] receive_many_wait final : public direct_wait {
 public:
  receive_many_wait(std::shared_ptr<descriptor> socket, std::span<incoming_datagram> places) noexcept
      : direct_wait(std::move(socket), direction::reading), places_(places) {}

  [[nodiscard]] std::size_t take() const { return static_cast<std::size_t>(checked_result()); }

 private:
  int attempt(int fd) noexcept override;
  void prepare_on(int fd, io_uring_sqe& sqe) noexcept override;
  [[nodiscard]] std::string action() const override { return action_of("receive on"); }

  std::span<incoming_datagram> places_;
};

class [[nodiscard]] send_many_wait final : public direct_wait {
 public:
  send_many_wait(std::shared_ptr<descriptor> socket, held<std::span<const outgoing_datagram>>&& batch) noexcept
      : direct_wait(std::move(socket), direction::writing), batch_(std::move(batch)) {}

  [[nodiscard]] std::size_t take() const { return static_cast<std::size_t>(checked_result()); }

 private:
  int attempt(int fd) noexcept override;
  [[nodiscard]] std::string action() const override;

  held<std::span<const outgoing_datagram>> batch_;
};

}  // namespace gyre::detail
