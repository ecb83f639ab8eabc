#include "support/support.hpp"

#include <unistd.h>

#include <array>
#include <stdexcept>

using namespace testing;

TEST_CASE("logging to a standard error whose reader has gone does not kill the process") {
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  close(ends[0]);
  const int usual = dup(STDERR_FILENO);
  dup2(ends[1], STDERR_FILENO);
  gyre::event_loop loop;
  loop.execute([] { throw std::runtime_error("into the void"); });
  const int afterwards = loop.submit([] { return 1; }).get();
  dup2(usual, STDERR_FILENO);
  for (const int fd : {usual, ends[1]}) close(fd);
  CHECK(afterwards == 1);
}
