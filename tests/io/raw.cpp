#include "io/io_support.hpp"

#include <liburing.h>
#include <sys/socket.h>
#include <unistd.h>

namespace {

using gyre::task;
using testing::complaint_of;
using testing::contains;
using testing::drain;
using testing::failure_of;
using testing::is_blocking;
using testing::on_each_driver;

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
