// The floor for the server rows: a spinning ring with no runtime around it.
//
// `bench-bare echo-server` sends back what it gets. `bench-bare reply-server MARK REPLY` parses nothing: it sends REPLY
// once for each byte MARK that it gets, so MARK must be in every request exactly once.
//
// Each connection has exactly one operation in flight, a one-shot recv or send, whose user data points to it. The
// accept has none. SIGTERM ends the process by its default action.

#include <liburing.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <span>
#include <string>
#include <string_view>

#include <fmt/core.h>

#include "../contestant.hpp"
#include "../echo_buffer.hpp"
#include "../posix.hpp"

namespace bench {
namespace {

constexpr unsigned ring_entries = 4096;

// Long enough to outlast any gap in the load, and bounded so that an idle server leaves its CPU to the others.
constexpr double spin_seconds = 200e-6;

struct connection {
  explicit connection(int accepted) : socket(accepted) {}

  descriptor socket;
  std::span<const char> unsent;  // Empty while the operation in flight is a recv.
  echo_buffer buffer;
};

/// Answers each request with the same bytes.
class canned_reply {
 public:
  canned_reply(char mark, std::string_view reply) : mark_(mark), size_(reply.size()) {
    for (std::size_t count = 0; count < most_at_once; ++count) replies_ += reply;
  }

  [[nodiscard]] std::span<const char> answer(std::span<const char> input) const {
    const auto requests = static_cast<std::size_t>(std::ranges::count(input, mark_));
    if (requests > most_at_once) throw std::runtime_error(fmt::format("over {} requests came at once", most_at_once));
    return std::span(replies_).first(requests * size_);
  }

 private:
  static constexpr std::size_t most_at_once = 1024;

  char mark_;
  std::size_t size_;
  std::string replies_;
};

int checked_ring(int result, const char* call) {
  if (result < 0) throw std::system_error(-result, std::generic_category(), call);
  return result;
}

class server_ring {
 public:
  /// Echoes if `canned` is null.
  server_ring(int listener, const canned_reply* canned) : listener_(listener), canned_(canned) {
    constexpr unsigned flags =
        IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN | IORING_SETUP_TASKRUN_FLAG | IORING_SETUP_SUBMIT_ALL;
    checked_ring(io_uring_queue_init(ring_entries, &ring_, flags), "io_uring_setup");
    checked_ring(io_uring_register_ring_fd(&ring_), "io_uring_register");
  }
  server_ring(const server_ring&) = delete;
  ~server_ring() { io_uring_queue_exit(&ring_); }

  [[noreturn]] void run() {
    accept();
    for (;;) {
      const bool busy = io_uring_sq_ready(&ring_) != 0 || spin_for_completion();
      const int result = busy ? io_uring_submit_and_get_events(&ring_) : io_uring_submit_and_wait(&ring_, 1);
      if (result != -EINTR) checked_ring(result, "io_uring_enter");
      reap();
    }
  }

 private:
  [[nodiscard]] bool spin_for_completion() const {
    for (const stopwatch watch; watch.seconds() < spin_seconds;) {
      if ((IO_URING_READ_ONCE(*ring_.sq.kflags) & (IORING_SQ_TASKRUN | IORING_SQ_CQ_OVERFLOW)) != 0) return true;
    }
    return false;
  }

  void reap() {
    std::array<io_uring_cqe*, 256> batch;
    while (const auto ready = io_uring_cq_ready(&ring_)) {
      const auto taken = io_uring_peek_batch_cqe(&ring_, batch.data(), std::min<unsigned>(ready, batch.size()));
      for (const auto* cqe : std::span(batch).first(taken)) {
        complete(static_cast<connection*>(io_uring_cqe_get_data(cqe)), cqe->res);
      }
      io_uring_cq_advance(&ring_, taken);
    }
  }

  void complete(connection* peer, int result) {
    if (peer == nullptr) {
      transfer(new connection(checked_ring(result, "accept")));
      accept();
    } else if (result <= 0) {
      delete peer;
    } else {
      const auto size = static_cast<std::size_t>(result);
      peer->unsent = peer->unsent.empty() ? answer(peer->buffer.filled(size)) : peer->unsent.subspan(size);
      transfer(peer);
    }
  }

  [[nodiscard]] std::span<const char> answer(std::span<const char> input) const {
    return canned_ != nullptr ? canned_->answer(input) : input;
  }

  void accept() {
    auto* sqe = next_sqe();
    io_uring_prep_accept(sqe, listener_, nullptr, nullptr, SOCK_CLOEXEC);
    io_uring_sqe_set_data(sqe, nullptr);
  }

  void transfer(connection* peer) {
    auto* sqe = next_sqe();
    if (peer->unsent.empty()) {
      const std::span<char> room = peer->buffer.room();
      io_uring_prep_recv(sqe, peer->socket.get(), room.data(), room.size(), 0);
    } else {
      io_uring_prep_send(sqe, peer->socket.get(), peer->unsent.data(), peer->unsent.size(), MSG_NOSIGNAL);
    }
    io_uring_sqe_set_data(sqe, peer);
  }

  io_uring_sqe* next_sqe() {
    for (;;) {
      if (auto* sqe = io_uring_get_sqe(&ring_)) return sqe;
      checked_ring(io_uring_submit(&ring_), "io_uring_enter");
    }
  }

  io_uring ring_{};
  int listener_;
  const canned_reply* canned_;
};

[[noreturn]] void serve(const canned_reply* canned) {
  const auto listener = open_tcp_socket();
  auto address = loopback_address(0);
  socklen_t size = sizeof address;
  checked(::bind(listener.get(), reinterpret_cast<sockaddr*>(&address), size), "bind");
  checked(::listen(listener.get(), SOMAXCONN), "listen");
  checked(::getsockname(listener.get(), reinterpret_cast<sockaddr*>(&address), &size), "getsockname");

  server_ring ring(listener.get(), canned);
  fmt::print("listening on 127.0.0.1:{}\n", ntohs(address.sin_port));
  std::fflush(stdout);
  ring.run();
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  if (argc == 2 && std::string_view(argv[1]) == "echo-server") bench::serve(nullptr);
  if (argc == 4 && std::string_view(argv[1]) == "reply-server" && std::string_view(argv[2]).size() == 1) {
    const bench::canned_reply canned(*argv[2], argv[3]);
    bench::serve(&canned);
  }
  fmt::print(stderr, "usage: {} {{echo-server | reply-server MARK REPLY}}\n", argv[0]);
  return argc == 3 ? bench::exit_no_such_workload : bench::exit_usage;
} catch (const std::exception& error) {
  fmt::print(stderr, "bench-bare: {}\n", error.what());
  return bench::exit_failure;
}
