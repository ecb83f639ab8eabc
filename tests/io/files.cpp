// Files, pipes, the standard streams, processes, and descriptors that are not Gyre's.

#include "io/io_support.hpp"

#include <fcntl.h>
#include <liburing.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

namespace {

using gyre::file;
using gyre::file_mode;
using gyre::pipe_stream;
using gyre::process;
using gyre::stdio;
using gyre::task;
using testing::complaint_of;
using testing::contains;
using testing::drain;
using testing::failure_of;
using testing::noise;
using testing::on_each_driver;
using testing::scratch_directory;
using names = std::vector<std::string>;

static_assert(gyre::stream<pipe_stream> && gyre::readable_stream<file> && gyre::writable_stream<file>);

process shell(const char* script, gyre::process_options options = {}) {
  options.input = options.output = stdio::pipe;
  if (options.errors == stdio::inherit) options.errors = stdio::pipe;
  return process::start({"sh", "-c", script}, options);
}

/// True of a zombie too.
bool exists(int process_id) { return kill(process_id, 0) == 0; }

bool is_blocking(int fd) { return (fcntl(fd, F_GETFL) & O_NONBLOCK) == 0; }

TEST_CASE("open_beneath opens what is within its directory, and nothing else") {
  on_each_driver([]() -> task<> {
    const scratch_directory scratch;
    const std::string root = scratch / "root";
    const std::string secret = scratch.write("secret", "secret");
    scratch.write("root/below/page", "page");
    std::filesystem::create_symlink("../secret", scratch / "root/link");

    file inside = co_await file::open_beneath(root, "below/../below/page");
    const std::string content = co_await drain(inside);
    CHECK(content == "page");
    for (const char* name : {"../secret", "link", secret.c_str()}) {
      const std::string complaint = co_await complaint_of(file::open_beneath(root, name));
      CHECK(contains(complaint, "it leads outside that directory"));
    }
    const std::error_code directory = co_await failure_of(file::open_beneath(root, "below"));
    CHECK(directory == std::errc::is_a_directory);
  });
}

TEST_CASE("a file is read and written at offsets, sized, cut and synced") {
  on_each_driver([]() -> task<> {
    const scratch_directory scratch;
    file data = co_await file::open(std::filesystem::path(scratch / "data"), file_mode::create_new, 0600);
    constexpr std::uint64_t far = std::uint64_t{5} << 30;
    co_await data.write_at(far, "far");
    co_await data.write_at(2, "near");
    CHECK_EQ(co_await data.size(), far + 3);
    std::string buffer(6, '?');
    CHECK_EQ(co_await data.read_at(0, buffer), 6);
    CHECK(buffer == std::string("\0\0near", 6));
    CHECK_EQ(co_await data.read_at(far + 1, buffer), 2);
    CHECK_EQ(co_await data.read_at(far + 3, buffer), 0);
    CHECK_EQ(co_await failure_of(data.read_at(UINT64_MAX, buffer)), std::errc::invalid_argument);
    co_await data.truncate(4);
    CHECK_EQ(co_await data.size(), 4);
    co_await data.allocate(10'000);
    co_await data.sync();
    co_await data.sync_data();
    const gyre::file_status status = co_await data.status();
    CHECK((status.size == 10'000 && status.permissions == 0600 && status.is_regular));
    CHECK(std::chrono::abs(std::chrono::system_clock::now() - status.modified) < 1h);
    data.close();
    CHECK(contains(co_await complaint_of(data.sync()), "it has been closed"));
    CHECK_EQ(co_await failure_of(data.read_at(0, buffer)), std::errc::bad_file_descriptor);
  });
}

TEST_CASE("each mode keeps, empties or demands the file as it says") {
  on_each_driver([]() -> task<> {
    const scratch_directory scratch;
    const std::string path = scratch / "log";
    CHECK(contains(co_await complaint_of(file::open(path)), "open \"" + path + "\": No such file"));
    CHECK_EQ(co_await failure_of(file::open(path, file_mode::update)), std::errc::no_such_file_or_directory);
    co_await gyre::write_file(path, "a much longer text");
    co_await gyre::write_file(path, "one\n");
    CHECK_EQ(co_await failure_of(file::open(path, file_mode::create_new)), std::errc::file_exists);
    file log = co_await file::open(path, file_mode::append);
    co_await log.write_all("two\n");
    log = co_await file::open(path, file_mode::read_write);
    co_await log.write_all("O");
    CHECK_EQ(co_await drain(log), "ne\ntwo\n");
    log = co_await file::open(path);
    CHECK(contains(co_await complaint_of(log.write_all("x")), "it is not open for that"));

    CHECK_EQ(co_await failure_of(file::open(scratch.path())), std::errc::is_a_directory);
    REQUIRE(mkfifo((scratch / "fifo").c_str(), 0600) == 0);
    CHECK(contains(co_await complaint_of(file::open(scratch / "fifo")), "use pipe_stream"));
    CHECK_THROWS_AS(gyre::path_text(std::string("a\0b", 3)), std::invalid_argument);
  });
}

task<> check_slices(file& shared, std::string_view content, std::uint64_t seed) {
  testing::dice dice(seed);
  std::array<char, 100> buffer{};
  for (int round = 0; round < 20; ++round) {
    const std::size_t offset = dice.below(content.size());
    const std::size_t count = co_await shared.read_at(offset, buffer);
    if (std::string_view(buffer.data(), count) != content.substr(offset, 100)) throw std::runtime_error("wrong bytes");
  }
}

TEST_CASE("many tasks on several loops read one file at once") {
  const scratch_directory scratch;
  const std::string content = noise(100'000);
  const gyre::loop_options options = testing::each_io_driver();
  gyre::run(gyre::write_file(scratch / "data", content), options);
  file shared = file::adopt(open((scratch / "data").c_str(), O_RDONLY));
  gyre::loop_group loops(2, options);
  std::vector<gyre::future<>> readers(20);
  std::ranges::generate(readers,
                        [&, seed = 0U]() mutable { return loops.spawn(check_slices(shared, content, ++seed)); });
  for (auto& each : readers) CHECK_NOTHROW(each.get());
}

TEST_CASE("a file that is closed during a read stays open until that has ended") {
  on_each_driver([]() -> task<> {
    const scratch_directory scratch;
    co_await gyre::write_file(scratch / "data", "abc");
    file data = co_await file::open(scratch / "data");
    const int fd = data.native_handle();
    std::string buffer(3, '?');
    const auto close = [&data]() -> task<> { co_return data.close(); };
    co_await gyre::when_all(data.read_at(0, buffer), close());
    CHECK(buffer == "abc");
    CHECK(fcntl(fd, F_GETFD) == -1);
  });
}

TEST_CASE("a full disk is an error that names the file, and a buffered writer keeps its bytes") {
  on_each_driver([]() -> task<> {
    CHECK(contains(co_await complaint_of(gyre::write_file("/dev/full", "x")), "write to \"/dev/full\": No space left"));
    file full = co_await file::open("/dev/full", file_mode::update);
    CHECK_EQ(co_await failure_of(full.write_at(7, "x")), std::errc::no_space_on_device);
    gyre::buffered_writer writer(full);
    co_await writer.write("kept");
    CHECK_EQ(co_await failure_of(writer.flush()), std::errc::no_space_on_device);
    CHECK(writer.size() == 4);
  });
}

TEST_CASE("read_file keeps to its limit, also where the size is not known") {
  on_each_driver([]() -> task<> {
    const scratch_directory scratch;
    for (const std::size_t size : std::array<std::size_t, 4>{0, 4096, 4097, 300'000}) {
      const std::string content = noise(size);
      co_await gyre::write_file(scratch / "data", content);
      const std::string back = co_await gyre::read_file(scratch / "data", size);
      CHECK((back == content));
    }
    CHECK_EQ(co_await failure_of(gyre::read_file(scratch / "data", 299'999)), std::errc::file_too_large);
    CHECK_EQ(co_await failure_of(gyre::read_file("/dev/zero", 100'000)), std::errc::file_too_large);
    CHECK(contains(co_await gyre::read_file("/proc/version"), "Linux"));
  });
}

TEST_CASE("files and directories are made, listed, renamed and removed") {
  on_each_driver([]() -> task<> {
    const scratch_directory scratch;
    co_await gyre::create_directory(scratch / "sub");
    co_await gyre::write_file(scratch / "a", "text");
    co_await gyre::rename_file(scratch / "a", scratch / "b");
    const names expected{"b", "sub"};
    CHECK_EQ(co_await gyre::list_directory(scratch.path()), expected);
    CHECK((co_await gyre::status_of(scratch / "sub")).is_directory);
    CHECK(contains(co_await complaint_of(gyre::rename_file(scratch / "a", scratch / "c")), "/a\" to \""));
    CHECK_EQ(co_await failure_of(gyre::list_directory(scratch / "b")), std::errc::not_a_directory);
    co_await gyre::remove_file(scratch / "b");
    co_await gyre::remove_directory(scratch / "sub");
    CHECK((co_await gyre::list_directory(scratch.path())).empty());
  });
}

TEST_CASE("replace_file keeps the permissions, and leaves one whole file wherever it is cancelled") {
  on_each_driver([]() -> task<> {
    const scratch_directory scratch;
    const std::string path = scratch / "state";
    co_await gyre::replace_file(path, "0");
    REQUIRE(chmod(path.c_str(), 0660) == 0);
    const names only{"state"};
    for (auto limit = 1us;; limit *= 2) {
      const std::error_code failure = co_await failure_of(gyre::with_timeout(limit, gyre::replace_file(path, "1")));
      CHECK_EQ(co_await gyre::list_directory(scratch.path()), only);
      const std::string content = co_await gyre::read_file(path);
      CHECK(content == (failure ? "0" : "1"));
      if (failure != std::errc::timed_out) break;
    }
    CHECK_EQ((co_await gyre::status_of(path)).permissions, 0660);
    const std::string complaint = co_await complaint_of(gyre::replace_file(scratch / "no/such", "x"));
    CHECK(contains(complaint, "no/such\": No such file"));
    CHECK(contains(complaint, "the step that failed was: open"));
  });
}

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

TEST_CASE("a read gives the same bytes whether all, some or none of them are cached") {
  on_each_driver([]() -> task<> {
    const scratch_directory scratch;
    const std::string content = noise(200'000);
    file source = co_await file::open(scratch.write("data", content));
    co_await source.sync();
    for (const off_t evicted_from : {1 << 20, 1 << 16, 0}) {
      std::string buffer(content.size() - 10, '\0');
      REQUIRE(posix_fadvise(source.native_handle(), evicted_from, 0, POSIX_FADV_DONTNEED) == 0);
      CHECK_EQ(co_await source.read_at(10, buffer), buffer.size());
      CHECK((buffer == content.substr(10)));
    }
    REQUIRE(posix_fadvise(source.native_handle(), 1 << 16, 0, POSIX_FADV_DONTNEED) == 0);
    const std::string in_sequence = co_await drain(source);
    CHECK((in_sequence == content));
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

TEST_CASE("communicate feeds a child and reads both of its streams, beyond what pipes hold") {
  on_each_driver([]() -> task<> {
    const std::string text = noise(1'000'000);
    auto child = shell("head -c 200000 /dev/zero >&2; cat; exit 3");
    const auto ended = co_await child.communicate(text);
    CHECK((ended.output == text));
    CHECK(ended.errors.size() == 200'000);
    CHECK(ended.status.code == 3);
    CHECK_EQ(co_await child.wait(), ended.status);

    child = shell("exit 0");
    CHECK((co_await child.communicate(text)).status.success());
    child = shell("exec cat /dev/zero");
    CHECK_EQ(co_await failure_of(child.communicate({}, 100'000)), gyre::stream_errc::too_long);
    CHECK(!exists(child.id()));
  });
}

TEST_CASE("a child gets its directory and environment, and a bad start says why") {
  on_each_driver([]() -> task<> {
    auto child =
        shell("pwd; echo \"$A\" >&2", {.errors = stdio::output, .directory = "/", .environment = {"A=1", "A=b c"}});
    CHECK_EQ((co_await child.communicate()).output, "/\nb c\n");
    CHECK_THROWS_AS(std::ignore = child.errors(), std::logic_error);
    child = process::start({"env"}, {.output = stdio::pipe, .environment = {"A=1"}, .inherit_environment = false});
    CHECK_EQ((co_await child.communicate()).output, "A=1\n");
    child = process::start({"cat"}, {.input = stdio::null});
    CHECK((co_await child.wait()).success());

    const std::size_t descriptors = testing::open_descriptors();
    CHECK(contains(
        testing::message_of<std::system_error>([] { return process::start({"ls -l"}, {.input = stdio::pipe}); }),
        "start \"ls -l\": No such file"));
    CHECK_THROWS_AS(shell("true", {.environment = {"A"}}), std::invalid_argument);
    CHECK_THROWS_AS(std::ignore = process::start({}), std::invalid_argument);
    CHECK(testing::open_descriptors() == descriptors);
  });
}

TEST_CASE("a child outlives a cancelled wait, and is neither running nor a zombie once given up") {
  on_each_driver([]() -> task<> {
    auto child = shell("exec cat");
    CHECK_EQ(co_await failure_of(gyre::with_timeout(1ms, child.wait())), std::errc::timed_out);
    child.send_signal();
    CHECK_EQ((co_await child.wait()).signal, SIGTERM);
    child.send_signal();

    child = shell("exec sleep 600");
    CHECK_EQ(co_await failure_of(gyre::with_timeout(1ms, child.communicate())), std::errc::timed_out);
    CHECK(!exists(child.id()));

    const int dropped = shell("exec sleep 600").id();
    CHECK(testing::eventually([dropped] { return !exists(dropped); }));

    // The grandchild holds the pipe, which therefore ends only if the signal reaches it too.
    child = shell("sleep 600 & echo; wait", {.own_group = true});
    gyre::buffered_reader output(child.output());
    co_await output.read_line();
    child.send_signal(SIGKILL);
    CHECK((co_await output.read_to_end()).empty());
  });
}

TEST_CASE("wait_ready watches a descriptor without changing it") {
  on_each_driver([]() -> task<> {
    using gyre::interest;
    std::array<int, 2> ends{};
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0);
    CHECK_EQ(co_await failure_of(gyre::with_timeout(1ms, gyre::wait_ready(ends[0], interest::read))),
             std::errc::timed_out);
    gyre::readiness ready = co_await gyre::wait_ready(ends[0], interest::read | interest::write);
    CHECK((ready.writable && !ready.readable && !ready.hung_up));
    close(ends[1]);
    ready = co_await gyre::wait_ready(ends[0], interest::read);
    CHECK((ready.readable && ready.hung_up && is_blocking(ends[0])));
    close(ends[0]);
    CHECK(contains(co_await complaint_of(gyre::wait_ready(-1, interest::read)), "descriptor -1: Bad file descriptor"));
  });
}

TEST_CASE("a ring_operation gives its result, can be cancelled, and must complete once") {
  on_each_driver([]() -> task<> {
    auto ends = gyre::unix_stream::pair();
    std::array<char, 8> buffer{};
    const auto peek = [&](io_uring_sqe& sqe) {
      io_uring_prep_recv(&sqe, ends.first.native_handle(), buffer.data(), buffer.size(), MSG_PEEK);
    };
    CHECK(contains(co_await complaint_of(gyre::with_timeout(1ms, gyre::ring_operation("a peek", peek))), "for a peek"));
    co_await testing::send_and_shut_down(ends.second, "abc");
    CHECK_EQ(co_await gyre::ring_operation("a peek", peek), 3);
    CHECK_EQ(co_await drain(ends.first), "abc");
    const auto endless = [](io_uring_sqe& sqe) { io_uring_prep_poll_multishot(&sqe, 0, 0); };
    CHECK_THROWS_AS(std::ignore = gyre::ring_operation("a poll", endless), std::invalid_argument);
  });
}

}  // namespace
