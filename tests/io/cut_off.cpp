// What becomes of bytes that are in a buffer when a stream, a copy or a writer ends.

#include "io/io_support.hpp"
#include "support/echo.hpp"

namespace {

using gyre::memory_stream;
using gyre::task;
using testing::failure_of;
using testing::in_task;

constexpr std::string_view one_and_a_half = "GET /users/7\nDELETE /users/";

/// Sends nothing until it is flushed, as a compressor would.
struct hoarding_sink {
  task<std::size_t> write_some(gyre::const_bytes bytes) {
    kept += gyre::as_text(bytes);
    co_return bytes.size();
  }
  task<> write_all(gyre::const_bytes bytes) { co_await write_some(bytes); }
  task<> flush() { co_await inner.write_all(std::exchange(kept, {})); }

  memory_stream inner;
  std::string kept{};
};

template <class Source>
task<std::string> second_line(Source& source) {
  gyre::buffered_reader reader(source);
  const auto first = co_await reader.read_line();
  CHECK(first == "GET /users/7");
  const auto second = co_await reader.read_line();
  co_return std::string(second.value_or("(the end)"));
}

template <class Stream>
task<std::error_code> failure_of_second_line(std::pair<Stream, Stream> ends) {
  co_await ends.first.write_all(one_and_a_half);
  ends.first.close();
  co_return co_await failure_of(second_line(ends.second));
}

}  // namespace

TEST_CASE("a line that a peer has cut off is an error") {
  in_task([]() -> task<> {
    auto over_tcp = co_await testing::tcp_pair();
    CHECK_EQ(co_await failure_of_second_line(std::move(over_tcp)), gyre::stream_errc::unexpected_end);
    CHECK_EQ(co_await failure_of_second_line(gyre::unix_stream::pair()), gyre::stream_errc::unexpected_end);
    CHECK_EQ(co_await failure_of_second_line(memory_stream::pair()), gyre::stream_errc::unexpected_end);
  });
}

TEST_CASE("a file and a pipe keep a last line that has no end") {
  in_task([]() -> task<> {
    const testing::scratch_directory folder;
    gyre::file text = co_await gyre::file::open(folder.write("text", one_and_a_half));
    CHECK_EQ(co_await second_line(text), "DELETE /users/");
    gyre::pipe_ends pipe = gyre::make_pipe();
    co_await testing::send_and_shut_down(pipe.writer, one_and_a_half);
    CHECK_EQ(co_await second_line(pipe.reader), "DELETE /users/");
  });
}

TEST_CASE("copy flushes a buffering sink before it waits for its source") {
  in_task(
      []() -> task<> {
        auto [client, near] = memory_stream::pair();
        auto [far, server] = memory_stream::pair();
        hoarding_sink sink{std::move(far)};
        co_await client.write_all("question\n");
        gyre::buffered_reader heard(server);
        const auto first = co_await gyre::with_timeout(1s, gyre::when_any(gyre::copy(near, sink), heard.read_line()));
        CHECK(std::get<1>(first).value() == "question");
      },
      testing::virtual_time());
}

TEST_CASE("a copy from a buffered reader loses nothing, however often it is cancelled") {
  in_task(
      []() -> task<> {
        const std::string sent = testing::noise(50'000);
        auto [producer, near] = memory_stream::pair(sent.size());
        auto [far, consumer] = memory_stream::pair(1000);
        co_await testing::send_and_shut_down(producer, sent);
        gyre::buffered_reader source(near);
        std::string received;
        for (bool ended = false; !ended;) {
          const auto copied = co_await gyre::as_result(gyre::with_timeout(1s, gyre::copy(source, far)));
          ended = copied.has_value();
          std::string piece(1000, ' ');
          const std::size_t size = co_await gyre::with_timeout(1s, consumer.read_some(piece));
          received.append(piece, 0, size);
        }
        CHECK((received == sent));
      },
      testing::virtual_time());
}

TEST_CASE("a buffered writer that is destroyed with bytes in it names the misuse") {
  const testing::captured_log log;
  auto ends = memory_stream::pair();
  gyre::buffered_writer(ends.first).append("forgotten");
  CHECK(log.count("destroyed with 9 bytes unwritten") == 1);
  CHECK(log.has("cut_off.cpp"));
}

TEST_CASE("a buffered writer says nothing of bytes that an error, a timeout or its owner has given up") {
  const testing::captured_log log;
  const auto throwing = [](memory_stream& sink) -> task<> {
    gyre::buffered_writer writer(sink);
    co_await writer.write("half a reply");
    throw std::runtime_error("no second half");
  };
  in_task(
      [&]() -> task<> {
        auto [near, far] = memory_stream::pair(4);
        CHECK_EQ(co_await testing::complaint_of(throwing(near)), "no second half");

        gyre::buffered_writer discarding(near);
        discarding.append("never mind");
        discarding.discard();
        CHECK(discarding.empty());

        gyre::buffered_writer stalled(near);
        stalled.append("more than fits");
        CHECK_EQ(co_await failure_of(gyre::with_timeout(1s, stalled.flush())), std::errc::timed_out);

        far.close();
        gyre::buffered_writer refused(near);
        refused.append("too late");
        CHECK_EQ(co_await failure_of(refused.flush()), std::errc::broken_pipe);
      },
      testing::virtual_time());
  CHECK(log.text() == "");
}
