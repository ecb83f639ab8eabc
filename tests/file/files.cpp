#include "io/io_support.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace {

using gyre::file;
using gyre::file_mode;
using gyre::task;
using testing::complaint_of;
using testing::contains;
using testing::drain;
using testing::failure_of;
using testing::noise;
using testing::on_each_driver;
using testing::scratch_directory;
using names = std::vector<std::string>;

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

}  // namespace
