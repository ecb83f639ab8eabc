#include "io/io_support.hpp"

#include <unordered_set>

namespace {

using gyre::endpoint;

TEST_CASE("public types format as strings do, and endpoints hash") {
  const endpoint address("[::1]:80");
  CHECK(fmt::format("{:>10}|{}|{}|{}", address, gyre::loop_state::shutting_down, gyre::driver::epoll,
                    gyre::exit_status{.code = 3}) == "  [::1]:80|shutting_down|epoll|exit status 3");
  CHECK(std::unordered_set{address, endpoint("::1", 80), endpoint("::1", 81)}.size() == 2);
}

}  // namespace
