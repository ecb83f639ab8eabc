// A file's own position moves as it does for `read` and `write`.

#include "io/io_support.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>

namespace {

using gyre::file;
using gyre::task;
using testing::failure_of;
using testing::scratch_directory;

std::string content_of(const std::string& path) { return gyre::run(gyre::read_file(path)); }

task<> write_through_buffer(std::string path, std::string_view text) {
  file sink = co_await file::open(path, gyre::file_mode::write);
  gyre::buffered_writer writer(sink, {.buffer_size = 7000});
  for (std::size_t at = 0; at < text.size(); at += 1000) co_await writer.write(text.substr(at, 1000));
  co_await writer.flush();
}

task<> write_whole(std::string path, gyre::file_mode mode, std::string_view text) {
  file sink = co_await file::open(path, mode);
  co_await sink.write_all(text);
}

task<> print_lines(int fd, int count) {
  auto output = gyre::pipe_stream::adopt(dup(fd));
  for (int line = 0; line < count; ++line) co_await output.write_all("from Gyre\n");
}

}  // namespace

TEST_CASE("a disk that fills during a write gives an error, and leaves a prefix of the bytes") {
  constexpr std::size_t room = 100'001;
  const scratch_directory folder;
  const std::string path = folder / "data";
  const std::string text = testing::noise(3 * room);
  task<> writing;
  SUBCASE("write_file") { writing = gyre::write_file(path, text); }
  SUBCASE("write_all") { writing = write_whole(path, gyre::file_mode::write, text); }
  SUBCASE("appending") { writing = write_whole(path, gyre::file_mode::append, text); }
  SUBCASE("buffered_writer") { writing = write_through_buffer(path, text); }

  const std::error_code failure = [&] {
    const testing::file_size_limit limit(room);
    return gyre::run(failure_of(std::move(writing)));
  }();
  CHECK(failure == std::errc::file_too_large);
  CHECK((content_of(path) == text.substr(0, room)));
}

TEST_CASE("with O_DIRECT, blocks follow each other and reading ends") {
  const scratch_directory folder;
  const std::string path = folder.write("blocks", std::string(std::size_t{3} * 4096, '-'));
  const int fd = open(path.c_str(), O_RDWR | O_DIRECT | O_CLOEXEC);
  if (fd < 0) return testing::skip("the file system of the temporary directory has no O_DIRECT");
  struct alignas(4096) block : std::array<char, 4096> {};
  const auto bytes = std::make_unique<block>();

  file direct = file::adopt(fd);
  gyre::run(direct.sync());
  for (const char letter : {'x', 'y', 'z'}) {
    bytes->fill(letter);
    gyre::run(direct.write_all(*bytes));
  }
  REQUIRE(lseek(fd, 0, SEEK_SET) == 0);
  std::string letters;
  while (letters.size() < 4 && gyre::run(direct.read_some(*bytes)) != 0) letters += bytes->back();
  CHECK(letters == "xyz");
}

TEST_CASE("loops and plain calls that write to one open file lose none of each other's lines") {
  const int count = testing::rounds_for_machine(40'000);
  const scratch_directory folder;
  const int fd = open((folder / "log").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  const gyre::loop_group loops(2);
  auto first = loops[0].spawn(print_lines(fd, count));
  auto second = loops[1].spawn(print_lines(fd, count));
  int plain_lines = 0;
  for (; !second.done() && plain_lines < count; ++plain_lines) REQUIRE(write(fd, "from libc\n", 10) == 10);
  first.get();
  second.get();
  close(fd);
  CHECK(content_of(folder / "log").size() == static_cast<std::size_t>(2 * count + plain_lines) * 10);
}

TEST_CASE("loops that read from one open file get each byte once") {
  const std::size_t size = 10 * static_cast<std::size_t>(testing::rounds_for_machine(40'000));
  const scratch_directory folder;
  const int fd = open(folder.write("input", std::string(size, 'x')).c_str(), O_RDONLY | O_CLOEXEC);
  const auto count_bytes = [fd]() -> task<std::size_t> {
    file source = file::adopt(dup(fd));
    std::array<char, 10> piece{};
    for (std::size_t total = 0;;) {
      const std::size_t count = co_await source.read_some(piece);
      if (count == 0) co_return total;
      total += count;
    }
  };
  const gyre::loop_group loops(2);
  auto first = loops[0].spawn(count_bytes);
  auto second = loops[1].spawn(count_bytes);
  CHECK(first.get() + second.get() == size);
  close(fd);
}
