// Random operations on the two ends of a pipe or a connection, with half-closes, closes and resets among them.
//
// An operation that has to wait sees one more thing happen, and is cancelled if it still has to. With plain calls, to
// wait is to get `EAGAIN`.

#include "driver/comparison.hpp"
#include "support/echo.hpp"

#include <fcntl.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace {

using gyre::task;
using testing::answer;
using testing::answer_of;
using testing::answer_to;

enum class verb : std::uint8_t { read_some, write_some, write_all, shutdown_write, close, reset };
constexpr std::array verb_names{"read_some", "write_some", "write_all", "shutdown_write", "close", "reset"};

struct step {
  verb what;
  std::size_t end;
  std::string bytes;     ///< What to write, or where to read.
  std::size_t sent = 0;  ///< By a plain `write_all`.
};

int queued_bytes(int socket, unsigned long request) {
  int count = 0;
  ioctl(socket, request, &count);
  return count;
}

bool is_disconnected(int socket) {
  tcp_info info{};
  socklen_t size = sizeof info;
  return getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &size) != 0 || info.tcpi_state == TCP_CLOSE;
}

bool has_seen_end(int socket) {
  pollfd watched{.fd = socket, .events = POLLRDHUP, .revents = 0};
  return poll(&watched, 1, 0) > 0;
}

/// Each timer makes the loop collect all that has ended.
task<> let_loop_go_as_far_as_it_can() {
  for (int round = 0; round < 6; ++round) co_await gyre::sleep_for(1ns);
}

template <class Stream>
class player {
  static constexpr bool is_pipe = std::is_same_v<Stream, gyre::pipe_stream>;
  static constexpr bool is_tcp = std::is_same_v<Stream, gyre::tcp_stream>;

 public:
  /// Both ways use the descriptors of the streams, and only one of them their calls. A pipe is read at the first end.
  player(std::pair<Stream, Stream> ends, std::uint64_t seed, bool through_gyre)
      : ends_{std::move(ends.first), std::move(ends.second)}, random_(seed), through_gyre_(through_gyre) {}

  task<testing::transcript> play() {
    for (int steps = 0; steps < 40; ++steps) {
      step next = random_step();
      step meanwhile = random_step();
      answer given = 0;
      if (through_gyre_) {
        given = co_await wait_with_gyre(next, meanwhile);
      } else {
        given = wait_plainly(next, meanwhile);
      }
      settle();
      note(next, given);
    }
    co_return lines_;
  }

 private:
  // How much TCP takes at once depends on timing, so it is never given more than fits.
  step random_step() {
    auto what = static_cast<verb>(random_.one_in(2) ? 0 : 1 + random_.below(2));
    if (random_.one_in(20)) what = static_cast<verb>(3 + random_.below(3));
    if (is_pipe && what > verb::write_all) what = verb::close;
    std::size_t end = random_.below(2);
    if (is_pipe && what != verb::close) end = what == verb::read_some ? 0 : 1;
    const std::size_t most = is_tcp ? 500 : 150'000;
    return {what, end, testing::noise(1 + random_.below(random_.one_in(2) ? 100 : most))};
  }

  void note(const step& done, answer given) {
    lines_.push_back(fmt::format("{} at end {} of {}: {}", verb_names.at(static_cast<std::size_t>(done.what)), done.end,
                                 testing::fingerprint(done.bytes), testing::in_words(given)));
  }

  answer wait_plainly(step& next, step& meanwhile) {
    if (const answer at_once = do_plainly(next); at_once != -EAGAIN) return at_once;
    interpose(next, meanwhile);
    const answer later = ends_[next.end].is_open() ? do_plainly(next) : -EAGAIN;
    if (later == -EAGAIN && next.what == verb::write_all) torn_[next.end] = true;
    return later == -EAGAIN ? -ECANCELED : later;
  }

  task<answer> wait_with_gyre(step& next, step& meanwhile) {
    if (next.what >= verb::close) co_return do_plainly(next);
    gyre::future<answer> waiting = gyre::spawn(do_with_gyre(next));
    co_await let_loop_go_as_far_as_it_can();
    if (waiting.done()) co_return waiting.get();
    interpose(next, meanwhile);
    co_await let_loop_go_as_far_as_it_can();
    // The kernel wakes a writer only once there is much room, but a reader must not have been forgotten.
    const bool was_woken = waiting.done();
    const answer later = co_await testing::answer_to(gyre::with_timeout(0s, std::move(waiting)));
    if (later == -ETIMEDOUT && next.what == verb::write_all) torn_[next.end] = true;
    co_return later == -ETIMEDOUT || (next.what == verb::read_some && !was_woken) ? -ECANCELED : later;
  }

  void interpose(const step& waiting, step& meanwhile) {
    lines_.emplace_back("the next has to wait, and sees this:");
    if (meanwhile.end == waiting.end && meanwhile.what < verb::close) {
      meanwhile.end = 1 - waiting.end;
      meanwhile.what = waiting.what == verb::read_some ? verb::write_some : verb::read_some;
    }
    note(meanwhile, do_plainly(meanwhile));
    settle();
  }

  task<answer> do_with_gyre(step& next) {
    Stream& end = ends_[next.end];
    switch (next.what) {
      case verb::read_some: return answer_to(end.read_some(next.bytes));
      case verb::write_some: return answer_to(end.write_some(next.bytes));
      case verb::write_all: return answer_to(end.write_all(next.bytes));
      default: return answer_to(end.shutdown_write());
    }
  }

  answer do_plainly(step& next) {
    const int fd = ends_[next.end].native_handle();
    if (next.what >= verb::close) return close(next);
    if (next.what == verb::read_some) return answer_of(read(fd, next.bytes.data(), next.bytes.size()));
    if (fd >= 0 && torn_[next.end]) return -EPIPE;
    if (next.what == verb::shutdown_write) return answer_of(shutdown(fd, SHUT_WR));

    const auto handler = std::signal(SIGPIPE, SIG_IGN);
    answer count = 0;
    do {
      count = answer_of(write(fd, next.bytes.data() + next.sent, next.bytes.size() - next.sent));
      next.sent += static_cast<std::size_t>(std::max(count, 0L));
    } while (next.what == verb::write_all && count > 0 && next.sent < next.bytes.size());
    static_cast<void>(std::signal(SIGPIPE, handler));
    return next.what == verb::write_all ? std::min(count, 0L) : count;
  }

  answer close(const step& next) {
    const int fd = ends_[next.end].native_handle();
    if (fd < 0) return 0;
    const linger abrupt{.l_onoff = 1, .l_linger = 0};
    if (next.what == verb::reset) setsockopt(fd, SOL_SOCKET, SO_LINGER, &abrupt, sizeof abrupt);
    was_reset_ = was_reset_ || next.what == verb::reset || queued_bytes(fd, SIOCINQ) > 0;
    ends_[next.end].close();
    return 0;
  }

  /// Waits until TCP has nothing on its way. An end with an operation in flight closes only once the loop runs.
  void settle() {
    if constexpr (is_tcp) {
      REQUIRE(testing::eventually([this] { return is_settled(0) && is_settled(1); }));
    }
  }

  bool is_settled(std::size_t index) {
    const int own = ends_[index].native_handle();
    const int other = ends_[1 - index].native_handle();
    if (is_disconnected(own)) return true;
    const int on = 1;
    setsockopt(other, IPPROTO_TCP, TCP_QUICKACK, &on, sizeof on);
    if (other >= 0) return queued_bytes(own, SIOCOUTQ) == 0;
    return gyre::this_loop().stats().operations_in_flight != 0 ||
           (!was_reset_ && has_seen_end(own) && queued_bytes(own, SIOCOUTQ) == 0);
  }

  std::array<Stream, 2> ends_;
  std::array<bool, 2> torn_{};  ///< After an interrupted `write_all`, Gyre fails further writes.
  bool was_reset_ = false;
  testing::dice random_;
  bool through_gyre_;
  testing::transcript lines_;
};

template <class Stream>
task<testing::transcript> play_on(std::pair<Stream, Stream> ends, std::uint64_t seed, bool through_gyre) {
  player<Stream> both(std::move(ends), seed, through_gyre);
  co_return co_await both.play();
}

void compare(task<testing::transcript> (*play)(std::uint64_t, bool), const std::vector<const char*>& outcomes) {
  const std::string seen = testing::compare(std::max(testing::rounds_for_machine(200), 20), play);
  for (const char* outcome : outcomes) CHECK_MESSAGE(testing::contains(seen, outcome), outcome);
}

}  // namespace

TEST_CASE("random operations on a pipe give the same results, errors and bytes as plain calls do") {
  compare(
      [](std::uint64_t seed, bool through_gyre) {
        gyre::pipe_ends ends = gyre::make_pipe();
        return play_on(std::pair(std::move(ends.reader), std::move(ends.writer)), seed, through_gyre);
      },
      {"has to wait", "canceled", "Broken pipe", "Bad file descriptor"});
}

TEST_CASE("random operations on Unix sockets give the same results, errors and bytes as plain calls do") {
  compare([](std::uint64_t seed, bool through_gyre) { return play_on(gyre::unix_stream::pair(), seed, through_gyre); },
          {"has to wait", "canceled", "Broken pipe", "reset by peer", "Bad file descriptor"});
}

TEST_CASE("random operations on TCP give the same results, errors and bytes as plain calls do") {
  compare(
      [](std::uint64_t seed, bool through_gyre) -> task<testing::transcript> {
        auto ends = co_await testing::tcp_pair();
        co_return co_await play_on(std::move(ends), seed, through_gyre);
      },
      {"has to wait", "canceled", "Broken pipe", "reset by peer", "Bad file descriptor"});
}
