// The in-memory pair, buffering and copying.

#include "io/io_support.hpp"

namespace {

using gyre::memory_stream;
using gyre::task;
using testing::contains;
using testing::drain;
using testing::failure_of;
using testing::in_task;
using testing::noise;
using lines = std::vector<std::string>;

/// A stream whose calls are tasks, as those of TLS are. It counts them.
struct task_stream {
  task<std::size_t> read_some(gyre::mutable_bytes buffer) { co_return co_await inner.read_some(buffer); }
  task<std::size_t> write_some(gyre::const_bytes bytes) {
    ++writes;
    co_return co_await inner.write_some(bytes);
  }
  task<> write_all(gyre::const_bytes bytes) { co_await inner.write_all(bytes); }
  task<> shutdown_write() { co_await inner.shutdown_write(); }
  void close() { inner.close(); }

  memory_stream inner;
  int writes = 0;
};

static_assert(gyre::stream<memory_stream> && gyre::stream<gyre::tcp_stream> && gyre::stream<task_stream>);

task<> send_and_close(memory_stream to, std::string text) {
  static_cast<void>(co_await gyre::as_result(to.write_all(text)));
}

/// A stream that gives `text`, at most `step` bytes a read, and ends.
memory_stream source_of(std::string text, std::size_t step = 4096) {
  auto ends = memory_stream::pair(step);
  gyre::spawn(send_and_close(std::move(ends.first), std::move(text)));
  return std::move(ends.second);
}

template <class Stream>
task<lines> lines_of(Stream source, gyre::reader_options options = {}) {
  gyre::buffered_reader reader(source, options);
  lines found;
  while (const auto line = co_await reader.read_line()) found.emplace_back(*line);
  co_return found;
}

TEST_CASE("lines end in LF or CRLF, or if allowed at the end, however the bytes arrive") {
  in_task([]() -> task<> {
    const lines expected{"one", "two", "", "", "a\rb", "last"};
    const std::string text = "one\ntwo\r\n\n\r\na\rb\nlast";
    for (std::size_t step = 1; step < 24; ++step) {
      const lines plain =
          co_await lines_of(source_of(text, step), {.max_size = 4, .buffer_size = step, .require_delimiter = false});
      CHECK(plain == expected);
      task_stream wrapped{source_of(text, step)};
      const lines through_tasks = co_await lines_of(std::move(wrapped), {.require_delimiter = false});
      CHECK(through_tasks == expected);
    }
    const auto strict = co_await failure_of(lines_of(source_of(text), {.require_delimiter = true}));
    CHECK(strict == gyre::stream_errc::unexpected_end);
  });
}

TEST_CASE("delimiters, counts and frames can be mixed, however the bytes arrive") {
  in_task([]() -> task<> {
    for (std::size_t step = 1; step < 12; ++step) {
      auto source = source_of(std::string("a-b--abc\0\0\0\2hi\3\0xyz\0\0\0\0rest", 27), step);
      gyre::buffered_reader reader(source);
      const auto head = co_await reader.read_until("--");
      CHECK(head == "a-b");
      const auto counted = co_await reader.read_exactly(3);
      CHECK(counted == "abc");
      auto frame = co_await reader.read_frame();
      CHECK(frame == "hi");
      frame = co_await reader.read_frame({.prefix_size = 2, .byte_order = std::endian::little});
      CHECK(frame == "xyz");
      frame = co_await reader.read_frame();
      CHECK(frame == "");
      const auto short_of = co_await failure_of(reader.read_exactly(5));
      CHECK(short_of == gyre::stream_errc::unexpected_end);
      const auto rest = co_await reader.read_to_end();
      CHECK(rest == "rest");
      frame = co_await reader.read_frame();
      CHECK(!frame);
    }
  });
}

TEST_CASE("a piece over its limit is refused without waiting for the rest of it") {
  in_task([]() -> task<> {
    auto ends = memory_stream::pair();
    gyre::buffered_reader reader(ends.second, {.max_size = 8});
    co_await ends.first.write_all("\xff\xff\xff\xff\xff\xff\xff\xffz");
    CHECK_EQ(co_await failure_of(reader.read_frame({.prefix_size = 8})), std::errc::message_size);
    CHECK_EQ(co_await failure_of(reader.read_until("!")), gyre::stream_errc::too_long);
    CHECK_EQ(co_await failure_of(reader.read_exactly(10)), gyre::stream_errc::too_long);
    CHECK_EQ(co_await failure_of(reader.read_to_end()), gyre::stream_errc::too_long);
    CHECK_EQ(co_await failure_of(reader.fill()), gyre::stream_errc::too_long);
    const std::string message = co_await testing::complaint_of(reader.read_line());
    CHECK(contains(message, "read a line from a memory_stream: Over the limit; at most 8 bytes"));
    CHECK(reader.buffered().size() == 9);
    CHECK_THROWS_AS(reader.consume(10), std::out_of_range);
    CHECK_THROWS_AS(static_cast<void>(reader.read_frame({.prefix_size = 9})), std::invalid_argument);
  });
}

TEST_CASE("a read that times out consumes nothing, and a second at once is refused") {
  in_task(
      []() -> task<> {
        auto ends = memory_stream::pair();
        task_stream wrapped{std::move(ends.second)};
        gyre::buffered_reader reader(wrapped);
        co_await ends.first.write_all("hal");
        CHECK_EQ(co_await failure_of(gyre::with_timeout(1s, reader.read_line())), std::errc::timed_out);
        CHECK(!reader.try_read_line());
        const bool refused =
            co_await testing::throws<std::logic_error>(gyre::when_all(reader.read_line(), reader.read_line()));
        CHECK(refused);
        co_await ends.first.write_all("f\nnext\n");
        const auto line = co_await reader.read_line();
        CHECK(line == "half");
        CHECK(!reader.release());
        CHECK(reader.try_read_line() == "next");
        CHECK(reader.release());
      },
      testing::virtual_time());
}

TEST_CASE("a long line that comes a byte at a time is read whole") {
  in_task([]() -> task<> {
    const std::string line(200'000, 'x');
    const lines found = co_await lines_of(source_of(line + "\r\n", 1), {.max_size = line.size()});
    CHECK(found == lines{line});
  });
}

TEST_CASE("a line from a stream that is always ready lets other work run") {
  in_task([]() -> task<> {
    auto source = source_of(std::string(10'000, 'x') + "\n", 1);
    co_await gyre::yield();  // The writer now waits, and refills the stream during each read.
    gyre::buffered_reader reader(source);
    auto other = gyre::spawn([&reader] { return reader.buffered().size(); });
    co_await reader.read_line();
    const std::size_t read_by_then = co_await other;
    CHECK((read_by_then > 0 && read_by_then < 1000));
  });
}

TEST_CASE("a parser can view, consume and refill") {
  in_task([]() -> task<> {
    const std::string text = noise(300'000);
    auto source = source_of(text, 5000);
    gyre::buffered_reader reader(source);
    testing::dice dice(1);
    std::string seen;
    while (co_await reader.fill() != 0) {
      const auto count = dice.below(reader.buffered().size() + 1);
      seen += reader.buffered().substr(0, count);
      reader.consume(count);
    }
    std::array<char, 100> chunk{};
    while (const auto count = co_await reader.read_some(chunk)) seen.append(chunk.data(), count);
    CHECK(seen == text);
  });
}

TEST_CASE("many small writes become one") {
  in_task([]() -> task<> {
    auto ends = memory_stream::pair();
    task_stream counted{std::move(ends.first)};
    gyre::buffered_writer writer(counted);
    for (int round = 0; round < 1000; ++round) co_await writer.write("ab");
    writer.print("{}!", 42);
    co_await writer.write_frame("xyz", {.prefix_size = 1});
    co_await writer.shutdown_write();
    CHECK(counted.writes == 1);
    const std::string got = co_await drain(ends.second);
    CHECK(got.substr(1998) == "ab42!\3xyz");
    CHECK_THROWS_AS(static_cast<void>(writer.write_frame(got, {.prefix_size = 1})), std::invalid_argument);
  });
}

TEST_CASE("flush_if_full writes only while the buffer is full") {
  in_task([]() -> task<> {
    auto ends = memory_stream::pair();
    gyre::buffered_writer writer(ends.first, {.buffer_size = 4});
    gyre::buffered_reader reader(ends.second);
    CHECK((&writer.sink() == &ends.first));
    CHECK((&reader.source() == &ends.second));
    writer.append("abc");
    co_await writer.flush_if_full();
    CHECK(writer.size() == 3);
    writer.append("def");
    co_await writer.flush_if_full();
    CHECK(!writer.full());
    CHECK_EQ(co_await reader.read_exactly(6), "abcdef");
  });
}

TEST_CASE("a peer that never reads makes the writer wait, and a timeout loses nothing") {
  in_task(
      []() -> task<> {
        auto ends = memory_stream::pair(10);
        gyre::buffered_writer writer(ends.first, {.buffer_size = 20});
        std::string accepted;
        for (char letter = 'a';; ++letter) {
          const std::string word(7, letter);
          const auto failure = co_await failure_of(gyre::with_timeout(1s, writer.write(word)));
          if (failure) break;
          accepted += word;
        }
        CHECK(accepted.size() == 28);
        const auto both = co_await gyre::when_all(writer.shutdown_write(), drain(ends.second));
        CHECK(std::get<1>(both) == accepted);
      },
      testing::virtual_time());
}

TEST_CASE("after an interrupted write of more than the buffer, later writes fail") {
  in_task(
      []() -> task<> {
        auto ends = memory_stream::pair(10);
        gyre::buffered_writer writer(ends.first, {.buffer_size = 20});
        const std::string large(100, 'x');
        CHECK_EQ(co_await failure_of(gyre::with_timeout(1s, writer.write(large))), std::errc::timed_out);
        CHECK_EQ(co_await failure_of(writer.write("y")), std::errc::broken_pipe);
        CHECK_EQ(co_await failure_of(gyre::with_timeout(1s, ends.second.write_all(large))), std::errc::timed_out);
        CHECK_EQ(co_await failure_of(ends.second.write_some("y")), std::errc::broken_pipe);
      },
      testing::virtual_time());
}

TEST_CASE("bytes appended during a flush follow it in order") {
  in_task([]() -> task<> {
    auto ends = memory_stream::pair(3);
    gyre::buffered_writer writer(ends.first);
    const std::string more = noise(20'000);
    writer.append("the first part");
    auto flushing = gyre::spawn(writer.shutdown_write());
    co_await gyre::yield();
    for (const char& each : more) writer.append(std::string_view(&each, 1));
    const std::string got = co_await drain(ends.second);
    CHECK(got == "the first part" + more);
    co_await flushing;
  });
}

TEST_CASE("frames of every size cross two loops unchanged") {
  auto ends = memory_stream::pair(777);
  gyre::event_loop other;
  auto sending = other.spawn([&ends]() -> task<> {
    gyre::buffered_writer writer(ends.first, {.buffer_size = 1000});
    for (std::size_t size = 0; size < 3000; size += 7) {
      const std::string payload = noise(size);
      co_await writer.write_frame(payload);
    }
    co_await writer.shutdown_write();
  });
  in_task([&ends]() -> task<> {
    gyre::buffered_reader reader(ends.second, {.buffer_size = 100});
    std::size_t size = 0;
    while (const auto frame = co_await reader.read_frame()) CHECK(*frame == noise(std::exchange(size, size + 7)));
    CHECK(size == 3003);
  });
  sending.get();
}

TEST_CASE("copy_both_ways passes a half-close on, and goes on in the other direction") {
  in_task([]() -> task<> {
    auto client = memory_stream::pair();
    auto server = memory_stream::pair(1000);
    auto proxy = gyre::spawn(gyre::copy_both_ways(client.second, server.first));
    co_await client.first.write_all("request");
    co_await client.first.shutdown_write();
    const std::string request = co_await drain(server.second);
    CHECK(request == "request");
    const std::string reply = noise(500'000);
    gyre::spawn(send_and_close(std::move(server.second), reply));
    const std::string got = co_await drain(client.first);
    CHECK(got == reply);
    const auto counts = co_await proxy;
    CHECK(counts == std::tuple(7U, reply.size()));
  });
}

TEST_CASE("closing a memory_stream ends its own waits and fails the peer's writes") {
  in_task([]() -> task<> {
    auto ends = memory_stream::pair(1);
    std::array<char, 1> buffer{};
    auto reading = gyre::spawn(failure_of(ends.first.read_some(buffer)));
    co_await gyre::yield();
    ends.first.close();
    CHECK_EQ(co_await reading, std::errc::operation_canceled);
    CHECK_EQ(co_await failure_of(ends.first.write_all("x")), std::errc::bad_file_descriptor);
    CHECK_EQ(co_await failure_of(ends.second.write_all("x")), std::errc::broken_pipe);
  });
}

}  // namespace
