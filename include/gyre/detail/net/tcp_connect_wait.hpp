#pragma once

#include <gyre/detail/io/io_wait.hpp>
#include <gyre/io/endpoint.hpp>
#include <gyre/net/tcp_options.hpp>

#include <optional>
#include <string>

namespace gyre {
class tcp_stream;
}

namespace gyre::detail {

class [[nodiscard]] tcp_connect_wait final : public descriptor_wait {
 public:
  tcp_connect_wait(const endpoint& peer, const std::optional<endpoint>& local) noexcept
      : descriptor_wait(nullptr, direction::writing), peer_(peer), local_(local) {}

  bool start(waiter who);
  tcp_stream take();

 private:
  void prepare_on(int fd, io_uring_sqe& sqe) noexcept override;
  [[nodiscard]] std::string action() const override;

  endpoint peer_;
  std::optional<endpoint> local_;
};

}  // namespace gyre::detail
