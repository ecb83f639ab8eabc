// The drivers' contract, checked at their seam: the same SQE gives the same answer on each.

#include "driver/io_driver.hpp"
#include "io/io_support.hpp"
#include "os/unique_fd.hpp"
#include "support/support.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <liburing.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <optional>

namespace {

using gyre::detail::unique_fd;

class request final : public gyre::detail::operation {
 public:
  /// `describe` is one of liburing's `io_uring_prep` functions.
  template <class Describe, class... Args>
  explicit request(Describe describe, Args... args) : describe_([=](io_uring_sqe& sqe) { describe(&sqe, args...); }) {}

  void prepare(io_uring_sqe& sqe) noexcept override { describe_(sqe); }
  void complete(int answer, std::uint32_t /*flags*/) noexcept override { result = answer; }
  [[nodiscard]] std::uint64_t file_identity() const noexcept override { return identity; }

  std::uint64_t identity = 0;
  std::optional<int> result;

 private:
  std::function<void(io_uring_sqe&)> describe_;
};

class rig {
 public:
  /// By default, a subcase for the driver that loops get and one for epoll.
  explicit rig(gyre::driver kind = choose())
      : driver_(
            gyre::detail::make_driver({.kind = kind, .ring_entries = 8, .hosted = false, .in_flight = in_flight_})) {}
  rig(rig&&) = delete;
  ~rig() { CHECK(in_flight_.get() == 0); }

  gyre::detail::io_driver* operator->() const noexcept { return driver_.get(); }

  /// Submits a request that has to wait.
  void park(request& asked) {
    asked.result.reset();
    driver_->submit(asked);
    while (driver_->has_events()) driver_->poll();
    CHECK(!asked.result);
  }

  int finish(const request& asked) {
    const auto deadline = std::chrono::steady_clock::now() + 30s;
    while (!asked.result && std::chrono::steady_clock::now() < deadline) driver_->wait(1s);
    REQUIRE(asked.result);
    return *asked.result;
  }

  int run(request& asked) {
    asked.result.reset();
    driver_->submit(asked);
    return finish(asked);
  }

  template <class... Description>
  int call(Description... description) {
    request asked(description...);
    return run(asked);
  }

  int cancel(request& asked) {
    driver_->cancel(asked);
    return finish(asked);
  }

 private:
  static gyre::driver choose() {
    gyre::driver kind = gyre::driver::automatic;
    SUBCASE("automatic") {}
    SUBCASE("epoll") { kind = gyre::driver::epoll; }
    return kind;
  }

  gyre::detail::counter in_flight_;
  std::unique_ptr<gyre::detail::io_driver> driver_;
};

struct ends {
  unique_fd near;
  unique_fd far;
};

ends unix_pair(int type) {
  std::array<int, 2> made{};
  REQUIRE(socketpair(AF_UNIX, type | SOCK_NONBLOCK, 0, made.data()) == 0);
  return {unique_fd(made[0]), unique_fd(made[1])};
}

ends pipe_ends(int flags) {
  std::array<int, 2> made{};
  REQUIRE(pipe2(made.data(), flags) == 0);
  return {unique_fd(made[0]), unique_fd(made[1])};
}

/// A TCP socket on a free port of the loopback address.
struct bound_socket {
  explicit bound_socket(int flags = 0) : fd(socket(AF_INET, SOCK_STREAM | flags, 0)) {
    address.sin_family = AF_INET;
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    REQUIRE(bind(fd.get(), name(), size) == 0);
    REQUIRE(getsockname(fd.get(), name(), &size) == 0);
  }
  sockaddr* name() noexcept { return reinterpret_cast<sockaddr*>(&address); }

  unique_fd fd;
  sockaddr_in address{};
  socklen_t size = sizeof address;
};

ends tcp_pair() {
  bound_socket listener;
  REQUIRE(listen(listener.fd.get(), 1) == 0);
  unique_fd client(socket(AF_INET, SOCK_STREAM, 0));
  REQUIRE(connect(client.get(), listener.name(), listener.size) == 0);
  return {unique_fd(accept4(listener.fd.get(), nullptr, nullptr, SOCK_NONBLOCK)), std::move(client)};
}

void put(const unique_fd& to, std::string_view text) {
  REQUIRE(write(to.get(), text.data(), text.size()) == std::ssize(text));
}

void await_event(const unique_fd& on, short event) {
  pollfd watched{.fd = on.get(), .events = event, .revents = 0};
  REQUIRE(poll(&watched, 1, 30'000) == 1);
}

std::array<char, 64> buffer;
constexpr auto here = ~std::uint64_t{0};

request receive(const unique_fd& from, std::uint64_t identity) {
  request made(io_uring_prep_recv, from.get(), buffer.data(), buffer.size(), 0);
  made.identity = identity;
  return made;
}

request read_from(const unique_fd& from, std::uint64_t offset) {
  return request(io_uring_prep_read, from.get(), buffer.data(), 64U, offset);
}

}  // namespace

TEST_CASE("a driver makes, fills, reads, renames and removes files") {
  rig io;
  const testing::scratch_directory folder;
  const unique_fd top(open(folder.path().c_str(), O_DIRECTORY));
  CHECK(io.call(io_uring_prep_nop) == 0);
  CHECK(io.call(io_uring_prep_mkdirat, top.get(), "inner", 0700U) == 0);
  CHECK(io.call(io_uring_prep_openat, top.get(), "inner/a", O_RDONLY, 0U) == -ENOENT);
  const int fd = io.call(io_uring_prep_openat, top.get(), "inner/a", O_RDWR | O_CREAT | O_NONBLOCK, 0600U);

  std::string text = "abcdef";
  const std::array<iovec, 2> parts{{{.iov_base = text.data(), .iov_len = 2}, {.iov_base = &text[4], .iov_len = 2}}};
  CHECK(io.call(io_uring_prep_writev, fd, parts.data(), 2U, here) == 4);
  CHECK(io.call(io_uring_prep_write, fd, "gh", 2U, here) == 2);
  CHECK(io.call(io_uring_prep_write, fd, "B", 1U, 1U) == 1);
  CHECK(io.call(io_uring_prep_read, fd, buffer.data(), 64U, 0U) == 6);
  CHECK(std::string_view(buffer.data(), 6) == "aBefgh");
  CHECK(io.call(io_uring_prep_readv, fd, parts.data(), 2U, 2U) == 4);
  CHECK(text == "efcdgh");
  CHECK(io.call(io_uring_prep_fallocate, fd, 0, 1000U, 24U) == 0);
  CHECK(io.call(io_uring_prep_fsync, fd, IORING_FSYNC_DATASYNC) == 0);
  CHECK(io.call(io_uring_prep_close, fd) == 0);
  CHECK(fcntl(fd, F_GETFD) == -1);

  CHECK(io.call(io_uring_prep_renameat, top.get(), "inner/a", top.get(), "b", 0U) == 0);
  struct statx status{};
  CHECK(io.call(io_uring_prep_statx, top.get(), "b", 0, STATX_SIZE | STATX_MODE, &status) == 0);
  CHECK(status.stx_size == 1024);
  CHECK((status.stx_mode & 0777) == 0600);
  CHECK(io.call(io_uring_prep_unlinkat, top.get(), "b", 0) == 0);
  CHECK(io.call(io_uring_prep_unlinkat, top.get(), "inner", AT_REMOVEDIR) == 0);
  CHECK(std::filesystem::is_empty(folder.path()));
}

TEST_CASE("a driver accepts, connects, sends and receives, whether or not the sockets block") {
  rig io;
  for (const int flags : {0, int{SOCK_NONBLOCK}}) {
    bound_socket listener(flags);
    const unique_fd early(socket(AF_INET, SOCK_STREAM | flags, 0));
    CHECK(io.call(io_uring_prep_connect, early.get(), listener.name(), listener.size) == -ECONNREFUSED);

    REQUIRE(listen(listener.fd.get(), 1) == 0);
    request accept(io_uring_prep_accept, listener.fd.get(), nullptr, nullptr, flags);
    io.park(accept);
    CHECK(io.cancel(accept) == -ECANCELED);
    io.park(accept);
    const unique_fd client(socket(AF_INET, SOCK_STREAM | flags, 0));
    CHECK(io.call(io_uring_prep_connect, client.get(), listener.name(), listener.size) == 0);
    CHECK((fcntl(client.get(), F_GETFL) & O_NONBLOCK) == flags);
    const unique_fd server(io.finish(accept));

    iovec part{.iov_base = buffer.data(), .iov_len = 5};
    msghdr message{};
    message.msg_iov = &part;
    message.msg_iovlen = 1;
    request arrival(io_uring_prep_recvmsg, server.get(), &message, 0U);
    io.park(arrival);
    CHECK(io.call(io_uring_prep_send, client.get(), "hello", 5U, 0) == 5);
    CHECK(io.finish(arrival) == 5);
    CHECK(io.call(io_uring_prep_sendmsg, server.get(), &message, 0U) == 5);
    std::string echoed(5, ' ');
    CHECK(io.call(io_uring_prep_recv, client.get(), echoed.data(), 5U, 0) == 5);
    CHECK(echoed == "hello");

    CHECK(io.call(io_uring_prep_shutdown, client.get(), SHUT_WR) == 0);
    CHECK(io.run(arrival) == 0);
    CHECK(io.call(io_uring_prep_send, client.get(), "late", 4U, 0) == -EPIPE);
  }
}

TEST_CASE("several requests wait on one descriptor, and each ends by itself") {
  rig io;
  const ends pair = unix_pair(SOCK_STREAM);
  while (write(pair.near.get(), buffer.data(), buffer.size()) > 0) {
  }
  request first(io_uring_prep_poll_add, pair.near.get(), unsigned{POLLIN});
  request second(io_uring_prep_poll_add, pair.near.get(), unsigned{POLLIN});
  request third = receive(pair.near, 1);
  request writable(io_uring_prep_poll_add, pair.near.get(), unsigned{POLLOUT});
  for (request* each : {&first, &writable, &third, &second}) io.park(*each);

  CHECK(io.cancel(third) == -ECANCELED);
  put(pair.far, "x");
  CHECK((io.finish(first) & POLLIN) != 0);
  CHECK((io.finish(second) & POLLIN) != 0);
  CHECK(!writable.result);
  while (read(pair.far.get(), buffer.data(), buffer.size()) > 0) {
  }
  CHECK((io.finish(writable) & POLLOUT) != 0);
}

TEST_CASE("a read from a pipe or a terminal that blocks can be cancelled") {
  rig io;
  unique_fd keyboard(posix_openpt(O_RDWR | O_NOCTTY));
  REQUIRE(unlockpt(keyboard.get()) == 0);
  REQUIRE(ptsname_r(keyboard.get(), buffer.data(), buffer.size()) == 0);
  const ends terminal{unique_fd(open(buffer.data(), O_RDWR | O_NOCTTY)), std::move(keyboard)};
  const ends pipe = pipe_ends(0);

  for (const ends* pair : {&pipe, &terminal}) {
    request reading = read_from(pair->near, pair == &pipe ? 0 : here);
    io.park(reading);
    const int result = io.cancel(reading);
    CHECK((result == -ECANCELED || result == -EINTR));
    io.park(reading);
    put(pair->far, "line\n");
    CHECK(io.finish(reading) == 5);
  }
}

TEST_CASE("the epoll driver never leaves a thread stuck writing to a pipe that nobody reads") {
  rig io(gyre::driver::epoll);
  const testing::scratch_directory folder;
  const std::string path = folder / "fifo";
  REQUIRE(mkfifo(path.c_str(), 0600) == 0);
  const unique_fd fifo(open(path.c_str(), O_RDWR));

  std::string much(1 << 20, 'x');
  const iovec part{.iov_base = much.data(), .iov_len = much.size()};
  request plain(io_uring_prep_write, fifo.get(), much.data(), 1U << 20, here);
  request vectored(io_uring_prep_writev, fifo.get(), &part, 1U, here);
  int room = fcntl(fifo.get(), F_GETPIPE_SZ);
  for (bool turn = false; room > 0; turn = !turn) {
    const int written = io.run(turn ? plain : vectored);
    REQUIRE(written > 0);
    room -= written;
  }
  io.park(plain);
  CHECK(io.cancel(plain) == -ECANCELED);
}

TEST_CASE("a number that now stands for another file is watched afresh") {
  rig io;
  for (const std::uint64_t identity : {1U, 2U, 0U, 0U, 3U}) {
    const ends pair = tcp_pair();
    request reading = receive(pair.near, identity);
    io.park(reading);
    put(pair.far, "x");
    CHECK(io.finish(reading) == 1);
  }
}

TEST_CASE("a read that falls short does not hide what is behind it") {
  rig io;
  const auto check = [&](const ends& pair, auto send_two, int second) {
    request reading = receive(pair.near, static_cast<std::uint64_t>(second) + 1);
    io.park(reading);
    send_two(pair.far);
    CHECK(io.finish(reading) == 1);
    CHECK(io.run(reading) == second);
  };
  const ends ending = tcp_pair();
  check(
      ending,
      [&](const unique_fd& far) {
        put(far, "a");
        shutdown(far.get(), SHUT_WR);
        await_event(ending.near, POLLRDHUP);
      },
      0);
  check(
      unix_pair(SOCK_DGRAM),
      [](const unique_fd& far) {
        put(far, "a");
        put(far, "bc");
      },
      2);
  const ends urgent = tcp_pair();
  check(
      urgent,
      [&](const unique_fd& far) {
        REQUIRE(send(far.get(), "a!", 2, MSG_OOB) == 2);
        put(far, "bcd");
        await_event(urgent.near, POLLPRI);
      },
      3);
}

TEST_CASE("a socket goes back and forth between two drivers and misses nothing") {
  rig one;
  rig other(gyre::driver::epoll);
  const ends pair = tcp_pair();
  request reading = receive(pair.near, 1);
  testing::dice dice(1);
  for (int round = 0; round < 500; ++round) {
    rig& io = dice.one_in(2) ? one : other;
    const bool waits = dice.one_in(2);
    if (waits) io.park(reading);
    put(pair.far, "x");
    if (dice.one_in(2)) (&io == &one ? other : one)->wait(0s);
    REQUIRE((waits ? io.finish(reading) : io.run(reading)) == 1);
  }
}

TEST_CASE("a socket that has left stops waking the epoll driver") {
  rig io(gyre::driver::epoll);
  const ends pair = unix_pair(SOCK_STREAM);
  request reading = receive(pair.near, 1);
  io.park(reading);
  CHECK(io.cancel(reading) == -ECANCELED);

  int wake_ups = 0;
  for (int round = 0; round < 20; ++round) {
    put(pair.far, "x");
    pollfd handle{.fd = io->native_handle(), .events = POLLIN, .revents = 0};
    wake_ups += poll(&handle, 1, 0);
    io->wait(0s);
  }
  CHECK(wake_ups <= 2);
}

TEST_CASE("a request that can end at once does, though it is cancelled straight away") {
  rig io;
  ends pair = unix_pair(SOCK_STREAM);
  put(pair.far, "abc");
  request reading = receive(pair.near, 1);
  io->submit(reading);
  CHECK(io.cancel(reading) == 3);

  request closing(io_uring_prep_close, pair.far.release());
  io->submit(closing);
  CHECK(io.cancel(closing) == 0);
  CHECK(io.run(reading) == 0);
}

TEST_CASE("a file request that races its cancellation ends once, one way or the other") {
  rig io;
  testing::dice dice(2);
  struct statx status{};
  request asking(io_uring_prep_statx, AT_FDCWD, "/", 0, STATX_TYPE, &status);
  for (int round = 0; round < 500; ++round) {
    status.stx_mode = 0;
    asking.result.reset();
    io->submit(asking);
    io->poll();
    testing::busy_wait(dice.up_to(30us));
    const int result = asking.result ? *asking.result : io.cancel(asking);
    REQUIRE(result == (S_ISDIR(status.stx_mode) ? 0 : -ECANCELED));
  }
}

TEST_CASE("the epoll driver refuses what only a ring can do, and a bad descriptor") {
  rig io(gyre::driver::epoll);
  const ends pair = pipe_ends(O_NONBLOCK);
  CHECK(io.call(io_uring_prep_tee, pair.near.get(), pair.far.get(), 1U, 0U) == -EOPNOTSUPP);
  CHECK(io.call(io_uring_prep_poll_multishot, pair.near.get(), unsigned{POLLIN}) == -EOPNOTSUPP);
  for (const int bad : {-1, std::numeric_limits<int>::max()}) {
    CHECK(io.call(io_uring_prep_poll_add, bad, unsigned{POLLIN}) == -EBADF);
    CHECK(io.call(io_uring_prep_accept, bad, nullptr, nullptr, 0) == -EBADF);
    CHECK(io.call(io_uring_prep_read, bad, buffer.data(), 1U, here) == -EBADF);
  }
}

TEST_CASE("the epoll driver waits out each timeout, and forgets one that it did not reach") {
  // On a new thread, because the kernel interrupts one that has had a ring while it takes the ring down.
  std::thread([] {
    const rig io(gyre::driver::epoll);
    io->ring();
    io->wait(20ms);
    for (const std::chrono::microseconds timeout : {50'000us, 100us, 100us, 1500us}) {
      const auto start = std::chrono::steady_clock::now();
      io->wait(timeout);
      CHECK(std::chrono::steady_clock::now() - start >= timeout - 5us);
    }
  }).join();
}
