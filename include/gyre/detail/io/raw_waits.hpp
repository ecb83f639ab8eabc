#pragma once

#include <gyre/detail/base/unique_function.hpp>
#include <gyre/detail/io/io_wait.hpp>
#include <gyre/io/readiness.hpp>

#include <array>
#include <cstdint>
#include <string>

namespace gyre::detail {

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

}  // namespace gyre::detail
