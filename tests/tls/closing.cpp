// What becomes of the last bytes of a TLS stream.

#include "tls/setting.hpp"

namespace {

using gyre::task;
using testing::setting;
using testing::two_ends;

}  // namespace

TEST_CASE_FIXTURE(setting, "the bytes that a cancelled write has counted arrive although the stream is closed") {
  const std::string sent = testing::noise(50'000);
  server.allow_truncation = true;
  bool while_reading = false;
  SUBCASE("idle") {}
  SUBCASE("with a read in flight") { while_reading = true; }
  testing::in_task([&]() -> task<> {
    two_ends ends = co_await connect(1000);
    const std::size_t counted = co_await gyre::with_timeout(1ms, ends.client.write_some(sent));
    CHECK(counted == sent.size());
    auto reading = gyre::spawn(testing::failure_of(ends.client.readable()));
    if (while_reading) co_await gyre::sleep_for(1ms);
    ends.client.close();
    const std::error_code read_failure = co_await reading;
    CHECK(read_failure == (while_reading ? std::errc::operation_canceled : std::errc::bad_file_descriptor));
    const std::string received = co_await gyre::with_timeout(30s, testing::drain(ends.server));
    CHECK((received == sent));
  });
}

TEST_CASE_FIXTURE(setting, "a write that is cancelled and closed in one go counts no bytes that are lost") {
  testing::in_task([&]() -> task<> {
    two_ends ends = co_await connect(1000);
    auto writing = gyre::spawn(ends.client.write_some(testing::noise(50'000)));
    co_await gyre::sleep_for(1ms);
    writing.cancel();
    ends.client.close();
    CHECK(co_await testing::throws<gyre::future_cancelled>(std::move(writing)));
  });
}

TEST_CASE_FIXTURE(setting, "a line that a TLS peer has cut off is an error, even before close_notify") {
  testing::in_task([&]() -> task<> {
    two_ends ends = co_await connect();
    task<> writing = testing::send_and_shut_down(ends.client, "DELETE /users/");
    co_await writing;
    gyre::buffered_reader reader(ends.server);
    CHECK_EQ(co_await testing::failure_of(reader.read_line()), gyre::stream_errc::unexpected_end);
  });
}

TEST_CASE_FIXTURE(setting, "a TLS write that is stored keeps its temporary") {
  testing::in_task([&]() -> task<> {
    two_ends ends = co_await connect();
    task<> writing = ends.client.write_all(std::string(100, 't'));
    const std::vector<std::string> others(8, std::string(100, '!'));
    co_await writing;
    gyre::buffered_reader reader(ends.server);
    CHECK_EQ(co_await reader.read_exactly(100), std::string(100, 't'));
  });
}
