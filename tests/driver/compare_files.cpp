// Random operations on a file, whose disk fills now and then.

#include "driver/comparison.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <optional>

namespace {

using gyre::file;
using gyre::task;
using testing::answer;
using testing::answer_of;
using testing::answer_to;

enum class verb : std::uint8_t { read_some, write_some, write_all, read_at, write_at, truncate, allocate, size, sync };
constexpr std::array verb_names{"read_some", "write_some", "write_all", "read_at", "write_at",
                                "truncate",  "allocate",   "size",      "sync"};

struct step {
  verb what;
  std::uint64_t offset;
  std::string bytes;  ///< What to write, or where to read.
};

/// Calls `transfer(done)` until all of `size` is done, or it fails or gives 0.
template <class Transfer>
answer whole(std::size_t size, Transfer transfer) {
  std::size_t done = 0;
  while (done < size) {
    const answer count = answer_of(transfer(done));
    if (count < 0) return count;
    if (count == 0) break;
    done += static_cast<std::size_t>(count);
  }
  return static_cast<answer>(done);
}

answer do_plainly(int fd, step& next) {
  char* const data = next.bytes.data();
  const std::size_t size = next.bytes.size();
  const auto at = [&](std::size_t done) { return static_cast<off_t>(next.offset + done); };
  struct stat status{};
  switch (next.what) {
    case verb::read_some: return whole(size, [&](std::size_t done) { return read(fd, data + done, size - done); });
    case verb::write_some: return answer_of(write(fd, data, size));
    case verb::write_all:
      return std::min(0L, whole(size, [&](std::size_t done) { return write(fd, data + done, size - done); }));
    case verb::read_at:
      return whole(size, [&](std::size_t done) { return pread(fd, data + done, size - done, at(done)); });
    case verb::write_at:
      return std::min(0L,
                      whole(size, [&](std::size_t done) { return pwrite(fd, data + done, size - done, at(done)); }));
    case verb::truncate: return answer_of(ftruncate(fd, at(0)));
    case verb::allocate: return answer_of(fallocate(fd, 0, 0, at(1)));
    case verb::size: return fstat(fd, &status) == 0 ? status.st_size : -errno;
    default: return answer_of(fdatasync(fd));
  }
}

/// One `read_some` may stop where the page cache does.
task<std::size_t> read_until_full(file& source, std::span<char> buffer) {
  for (std::size_t done = 0;;) {
    const std::size_t count = co_await source.read_some(buffer.subspan(done));
    done += count;
    if (count == 0 || done == buffer.size()) co_return done;
  }
}

task<answer> do_with_gyre(file& target, step& next) {
  switch (next.what) {
    case verb::read_some: return answer_to(read_until_full(target, next.bytes));
    case verb::write_some: return answer_to(target.write_some(next.bytes));
    case verb::write_all: return answer_to(target.write_all(next.bytes));
    case verb::read_at: return answer_to(target.read_at(next.offset, next.bytes));
    case verb::write_at: return answer_to(target.write_at(next.offset, next.bytes));
    case verb::truncate: return answer_to(target.truncate(next.offset));
    case verb::allocate: return answer_to(target.allocate(next.offset + 1));
    case verb::size: return answer_to(target.size());
    default: return answer_to(target.sync_data());
  }
}

step random_step(testing::dice& random) {
  const auto what = static_cast<verb>(random.below(verb_names.size() - (random.one_in(8) ? 0 : 1)));
  const std::uint64_t offset = random.one_in(3) ? 4096 * random.below(20) : random.below(80'000);
  return {what, offset, testing::noise(1 + random.below(random.one_in(4) ? 70'000 : 5000))};
}

/// Both ways use the descriptor of a `file`, and only one of them its calls.
task<testing::transcript> play(std::uint64_t seed, bool through_gyre) {
  constexpr std::array open_flags{O_RDWR, O_RDWR, O_RDWR, O_RDWR | O_APPEND, O_RDONLY, O_WRONLY};
  testing::dice random(seed);
  testing::transcript lines;
  const testing::scratch_directory folder;
  const std::string path = folder.write("file", testing::noise(random.below(20'000)));
  std::optional<testing::file_size_limit> full_disk;
  file target;

  for (int steps = 0; steps < 60; ++steps) {
    if (steps == 0 || random.one_in(target.is_open() ? 25 : 2)) {
      const int flags = open_flags.at(random.below(open_flags.size()));
      target = file::adopt(open(path.c_str(), flags | O_CLOEXEC));
      lines.push_back(fmt::format("open with flags {:#o}", flags));
    } else if (random.one_in(40)) {
      target.close();
      lines.emplace_back("close");
    } else if (random.one_in(10)) {
      const std::size_t room = random.below(150'000);
      full_disk.emplace(room);
      lines.push_back(fmt::format("the disk is full at {}", room));
    } else if (random.one_in(8)) {
      lseek(target.native_handle(), static_cast<off_t>(random.below(50'000)), SEEK_SET);
    }

    step next = random_step(random);
    answer given = 0;
    if (through_gyre) {
      given = co_await do_with_gyre(target, next);
    } else {
      given = do_plainly(target.native_handle(), next);
    }
    lines.push_back(fmt::format("{} of {} at {}: {}; position {}", verb_names.at(static_cast<std::size_t>(next.what)),
                                testing::fingerprint(next.bytes), next.offset, testing::in_words(given),
                                lseek(target.native_handle(), 0, SEEK_CUR)));
  }
  std::ostringstream content;
  content << std::ifstream(path).rdbuf();
  lines.push_back("the file has " + testing::fingerprint(content.str()));
  co_return lines;
}

}  // namespace

TEST_CASE("random operations on a file give the same results, errors, positions and content as plain calls do") {
  const std::string seen = testing::compare(std::max(testing::rounds_for_machine(200), 10), play);
  for (const char* outcome : {"File too large", "Bad file descriptor"}) CHECK(testing::contains(seen, outcome));
}
