// A wait that outlives the expression that made it owns what it was given as a temporary.

#include <gyre/io/held.hpp>

#include "io/io_support.hpp"
#include "support/echo.hpp"

#include <array>

namespace {

using gyre::task;

constexpr std::size_t length = 100;

std::string text() { return std::string(length, 't'); }  // NOLINT(modernize-return-braced-init-list)

/// Awaits a wait only after the memory of its temporaries has been put to another use.
template <class Wait>
task<> later(Wait wait) {
  const std::vector<std::string> others(8, std::string(length, '!'));
  co_await gyre::yield();
  static_cast<void>(co_await std::move(wait));
}

template <class Stream>
task<> check_writes(Stream& near, Stream& far) {
  task<> whole = later(near.write_all(text()));
  co_await whole;
  task<> some = later(near.write_some(text()));
  co_await some;

  gyre::buffered_writer writer(near);
  task<> buffered = later(writer.write(text()));
  co_await buffered;
  task<> framed = later(writer.write_frame(text()));
  co_await framed;
  co_await writer.flush();

  gyre::buffered_reader reader(far);
  CHECK_EQ(co_await reader.read_exactly(3 * length), text() + text() + text());
  CHECK_EQ(co_await reader.read_frame(), text());
}

struct connection {
  explicit connection(gyre::memory_stream given) : stream(std::move(given)) {}
  connection(connection&& other) noexcept
      : stream(std::move(other.stream)),
        reader(std::move(other.reader), stream),
        writer(std::move(other.writer), stream) {}
  ~connection() = default;

  gyre::memory_stream stream;
  gyre::buffered_reader<gyre::memory_stream> reader{stream};
  gyre::buffered_writer<gyre::memory_stream> writer{stream};
};

// A plain move would leave them borrowing the stream's old place.
static_assert(!std::is_move_constructible_v<gyre::buffered_reader<gyre::tcp_stream>>);
static_assert(!std::is_move_constructible_v<gyre::buffered_writer<gyre::tcp_stream>>);

}  // namespace

TEST_CASE("a write to a stream that is stored keeps its temporary") {
  testing::in_task([]() -> task<> {
    auto sockets = co_await testing::tcp_pair();
    co_await check_writes(sockets.first, sockets.second);
    auto in_memory = gyre::memory_stream::pair();
    co_await check_writes(in_memory.first, in_memory.second);
    gyre::pipe_ends pipe = gyre::make_pipe();
    co_await check_writes(pipe.writer, pipe.reader);
  });
}

TEST_CASE("a write to a file, a datagram and a child's input that are stored keep their temporaries") {
  testing::in_task([]() -> task<> {
    const testing::scratch_directory folder;
    task<> written = later(gyre::write_file(folder / "a", text()));
    task<> replaced = later(gyre::replace_file(folder / "b", text()));
    gyre::file third = co_await gyre::file::open(folder / "c", gyre::file_mode::write);
    task<> placed = later(third.write_at(0, text()));
    co_await gyre::when_all(std::move(written), std::move(replaced), std::move(placed));
    for (const char* name : {"a", "b", "c"}) CHECK_EQ(co_await gyre::read_file(folder / name), text());

    auto socket = gyre::udp_socket::bind("127.0.0.1:0");
    task<> sent = later(socket.send_to(text(), socket.local_endpoint()));
    co_await sent;
    std::string heard(length, ' ');
    co_await socket.receive(heard);
    CHECK(heard == text());

    auto child = gyre::process::start({"cat"}, {.input = gyre::stdio::pipe, .output = gyre::stdio::pipe});
    task<gyre::process_result> fed = child.communicate(text());
    co_await later(gyre::yield());
    const gyre::process_result echoed = co_await fed;
    CHECK(echoed.output == text());
  });
}

TEST_CASE("a stored read keeps a temporary delimiter, and a stored gather its temporary list") {
  testing::in_task([]() -> task<> {
    auto [near, far] = gyre::unix_stream::pair();
    const std::string delimiter = text();
    task<> gathered = later(near.write_all(std::vector<gyre::const_bytes>{"before", delimiter}));
    gyre::buffered_reader reader(far);
    auto reading = reader.read_until(text());
    co_await gathered;
    near.close();
    CHECK_EQ(co_await reading, "before");
  });
}

TEST_CASE("a reader and a writer move with their stream if they are told where that is") {
  testing::in_task([]() -> task<> {
    auto [near, far] = gyre::memory_stream::pair();
    co_await far.write_all("one\ntw");
    auto first = std::make_unique<connection>(std::move(near));
    CHECK_EQ(co_await first->reader.read_line(), "one");
    first->writer.append("reply\n");
    connection second(std::move(*first));
    first.reset();

    co_await far.write_all("o\n");
    CHECK_EQ(co_await second.reader.read_line(), "two");
    co_await second.writer.flush();
    gyre::buffered_reader replies(far);
    CHECK_EQ(co_await replies.read_line(), "reply");
  });
}
