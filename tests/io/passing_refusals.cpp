// Where a call that may not block is refused, or fails, although the plain call would get on with it.

#include "io/io_support.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace {

using gyre::file;
using gyre::task;
using testing::scratch_directory;

/// Holds a lease on a file, and gives it up once somebody else opens that.
task<> hold_lease(int fd, gyre::signal_set& notices) {
  co_await notices.wait();
  fcntl(fd, F_SETLEASE, F_UNLCK);
}

}  // namespace

TEST_CASE("opening a file that is leased waits for the lease to end") {
  const scratch_directory folder;
  const std::string path = folder.write("leased", "text");
  gyre::signal_set notices(SIGIO);
  const int holder = open(path.c_str(), O_RDWR | O_CLOEXEC);
  if (fcntl(holder, F_SETLEASE, F_WRLCK) != 0) return testing::skip("the temporary directory has no leases");

  task<file> opening;
  SUBCASE("open") { opening = file::open(path); }
  SUBCASE("open_beneath") { opening = file::open_beneath(folder.path(), "leased"); }
  file opened = std::get<0>(gyre::run(gyre::when_all(std::move(opening), hold_lease(holder, notices))));
  CHECK(gyre::run(testing::drain(opened)) == "text");
  close(holder);
}

TEST_CASE("a terminal's master ends, after its last bytes, when the other side has closed") {
  const int master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  std::array<char, 64> name{};
  REQUIRE((unlockpt(master) == 0 && ptsname_r(master, name.data(), name.size()) == 0));
  auto program = gyre::pipe_stream::adopt(open(name.data(), O_RDWR | O_NOCTTY | O_CLOEXEC));
  auto terminal = gyre::pipe_stream::adopt(master);
  const auto say_goodbye = [&]() -> task<> {
    co_await program.write_all("last words");
    program.close();
  };
  CHECK(std::get<0>(gyre::run(gyre::when_all(testing::drain(terminal), say_goodbye()))) == "last words");
}

TEST_CASE("a program starts although the kernel still holds it open for writing for a moment") {
  const scratch_directory folder;
  const std::string path = folder.write("program", "#!/bin/sh\nexit 7\n");
  REQUIRE(chmod(path.c_str(), 0700) == 0);
  const int writer = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  const std::jthread closer([writer] {
    std::this_thread::sleep_for(5ms);
    close(writer);
  });
  gyre::process started = gyre::process::start({path});
  CHECK(gyre::run(started.wait()).code == 7);
}
