#include "io/io_support.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>

namespace {

using gyre::pipe_stream;
using gyre::task;
using testing::complaint_of;
using testing::contains;
using testing::drain;
using testing::failure_of;
using testing::is_blocking;
using testing::noise;
using testing::on_each_driver;
using testing::scratch_directory;

TEST_CASE("shutting a pipe down follows the stream when that is moved, and fails once it is closed") {
  on_each_driver([]() -> task<> {
    auto ends = gyre::make_pipe();
    task<> ending = ends.writer.shutdown_write();
    pipe_stream moved = std::move(ends.writer);
    co_await std::move(ending);
    CHECK_EQ(co_await drain(ends.reader), "");
    CHECK_EQ(co_await failure_of(moved.shutdown_write()), std::errc::bad_file_descriptor);
    CHECK_EQ(co_await failure_of(ends.writer.shutdown_write()), std::errc::bad_file_descriptor);
  });
}

task<> close_once_written_to(pipe_stream& reader) {
  std::array<char, 1> first{};
  co_await reader.read_some(first);
  reader.close();
}

TEST_CASE("a pipe carries more than it holds, and a reader that leaves raises no SIGPIPE") {
  const auto earlier = std::signal(SIGPIPE, SIG_DFL);
  on_each_driver([]() -> task<> {
    const std::string text = noise(2'000'000);
    auto ends = gyre::make_pipe();
    const auto both = co_await gyre::when_all(testing::send_and_shut_down(ends.writer, text), drain(ends.reader));
    CHECK((std::get<1>(both) == text));

    ends = gyre::make_pipe();
    const auto cut =
        co_await gyre::when_all(failure_of(ends.writer.write_all(text)), close_once_written_to(ends.reader));
    CHECK(std::get<0>(cut) == std::errc::broken_pipe);
    CHECK_EQ(co_await failure_of(ends.writer.write_some("x")), std::errc::broken_pipe);
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    CHECK(sigismember(&blocked, SIGPIPE) == 0);

    ends = gyre::make_pipe();
    std::array<char, 1> buffer{};
    CHECK_EQ(co_await failure_of(gyre::with_timeout(1ms, ends.reader.read_some(buffer))), std::errc::timed_out);
    CHECK_EQ(co_await failure_of(gyre::with_timeout(1ms, ends.writer.write_all(text))), std::errc::timed_out);
    CHECK(contains(co_await complaint_of(ends.writer.write_some("x")), "an earlier write_all was interrupted"));
  });
  std::signal(SIGPIPE, earlier);
}

/// Puts `fd` in the place of a standard stream for as long as it takes to open that.
pipe_stream as_standard(pipe_stream (*open_stream)(), int number, int fd) {
  const int saved = dup(number);
  dup2(fd, number);
  pipe_stream opened = open_stream();
  dup2(saved, number);
  close(saved);
  return opened;
}

task<> check_shared_ends(int reading, int writing) {
  auto input = as_standard(&gyre::standard_input, STDIN_FILENO, reading);
  auto output = as_standard(&gyre::standard_error, STDERR_FILENO, writing);
  gyre::buffered_reader reader(input);
  CHECK_EQ(co_await failure_of(gyre::with_timeout(1ms, reader.fill())), std::errc::timed_out);
  const std::string text(500'000, 'x');
  const auto both = co_await gyre::when_all(output.write_all(text), reader.read_exactly(text.size()));
  CHECK((std::get<1>(both) == text));
  CHECK((is_blocking(reading) && is_blocking(writing)));
  close(reading);
  close(writing);
}

TEST_CASE("standard streams on a pipe, socket, terminal or file neither block the loop nor become non-blocking") {
  on_each_driver([]() -> task<> {
    std::array<int, 2> ends{};
    REQUIRE(pipe(ends.data()) == 0);
    co_await check_shared_ends(ends[0], ends[1]);
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0);
    co_await check_shared_ends(ends[0], ends[1]);
    const int master = posix_openpt(O_RDWR | O_NOCTTY);
    REQUIRE(unlockpt(master) == 0);
    co_await check_shared_ends(master, ioctl(master, TIOCGPTPEER, O_RDWR | O_NOCTTY));

    const scratch_directory scratch;
    co_await gyre::write_file(scratch / "input", "skip the rest");
    const int fd = open((scratch / "input").c_str(), O_RDONLY);
    lseek(fd, 5, SEEK_SET);
    auto input = pipe_stream::adopt(fd);
    CHECK_EQ(co_await drain(input), "the rest");
  });
}

TEST_CASE("a descriptor that only took the number of a closed standard stream is not mistaken for it") {
  const auto ends = gyre::unix_stream::pair();
  const int saved = dup(STDIN_FILENO);
  dup3(ends.first.native_handle(), STDIN_FILENO, O_CLOEXEC);
  CHECK(contains(testing::message_of<std::system_error>(&gyre::standard_input), "standard input: Bad file descriptor"));
  dup2(saved, STDIN_FILENO);
  close(saved);
}

}  // namespace
