#include "driver/fault_injection.hpp"
#include "driver/io_driver.hpp"
#include "support/child_process.hpp"
#include "support/echo.hpp"
#include "support/own_process.hpp"
#include "support/support.hpp"

#include <fcntl.h>
#include <liburing.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <functional>
#include <optional>

namespace {

using gyre::driver;
using testing::contains;
using testing::failing_calls;
using testing::failing_heap;
using testing::message_of;

using connection = std::pair<gyre::tcp_stream, gyre::tcp_stream>;

/// There the kernel's answers alone choose the driver.
bool in_own_process() {
  return testing::in_own_process() && unsetenv("GYRE_DRIVER") == 0;  // NOLINT(concurrency-mt-unsafe): no thread yet
}

gyre::task<> converse(connection& pair, int rounds) {
  for (int round = 0; round < rounds; ++round) {
    const std::string said = std::to_string(round);
    std::string heard(16, ' ');
    const auto [size, sent] = co_await gyre::when_all(pair.second.read_some(heard), pair.first.write_all(said));
    heard.resize(size);
    CHECK(heard == said);
    std::swap(pair.first, pair.second);
  }
}

/// Traffic on many connections at once, and then a read on each that is cancelled.
gyre::task<> exercise(std::size_t connections = 4, int rounds = 4) {
  std::vector<connection> pairs;
  while (pairs.size() < connections) pairs.push_back(co_await testing::tcp_pair());
  std::vector<gyre::task<>> talks;
  std::vector<decltype(pairs[0].second.readable())> silences;
  talks.reserve(connections);
  silences.reserve(connections);
  for (connection& pair : pairs) talks.push_back(converse(pair, rounds));
  co_await gyre::when_all(std::move(talks));
  for (connection& pair : pairs) silences.push_back(pair.second.readable());
  const auto outcome = co_await gyre::as_result(gyre::with_timeout(1ms, gyre::when_all(std::move(silences))));
  CHECK(outcome.error() == std::errc::timed_out);
  CHECK(gyre::this_loop().stats().operations_in_flight == 0);
}

/// Whether loops get io_uring here. If not, the test is reported as skipped.
bool have_io_uring() {
  io_uring_params parameters{};
  parameters.flags = IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN;
  const int ring = static_cast<int>(syscall(SYS_io_uring_setup, 1, &parameters));
  if (ring < 0) testing::skip("io_uring is not available");
  return ring >= 0 && close(ring) == 0;
}

void check_fall_back(std::string_view cause, std::string_view cure) {
  const testing::captured_log log;
  gyre::loop_group loops(3);
  for (gyre::event_loop& loop : loops) {
    loop.spawn(exercise()).get();
    CHECK(loop.driver() == driver::epoll);
  }
  CHECK(gyre::hosted_loop().loop().driver() == driver::epoll);

  gyre::event_loop insisting({.driver = driver::io_uring});
  const std::string explanation = message_of<std::system_error>([&] { insisting.execute([] {}); });
  CHECK(contains(explanation, cause));
  CHECK(contains(explanation, cure));
  CHECK(log.text() == "using the epoll driver: " + explanation + "\n");
  CHECK(insisting.state() == gyre::loop_state::not_started);
}

/// Submits to a loop that cannot start, checks that nothing came of it, and gives the error's message.
std::string refusal_to_start(gyre::event_loop& loop) {
  std::atomic<int> live{0};
  std::string message = message_of<std::system_error>(
      [&] { loop.execute([held = testing::tracked(live)] { FAIL_CHECK("refused work has run"); }); });
  CHECK(live == 0);
  CHECK(loop.state() == gyre::loop_state::not_started);
  return message;
}

void await_sleep(gyre::event_loop& loop) {
  const auto before = loop.submit([&] { return loop.stats().sleeps; }).get();
  REQUIRE(testing::eventually([&] { return loop.stats().sleeps > before; }));
}

/// Calls `attempt` with 0, 1, 2... allocations allowed, until it says that none failed. Each call has a new thread,
/// whose free lists are empty.
void sweep(const std::function<bool(std::size_t)>& attempt) {
  std::size_t allowed = 0;
  for (bool failed = true; failed; ++allowed) std::thread([&] { failed = attempt(allowed); }).join();
  CHECK(allowed > 1);
}

gyre::task<> count(std::atomic<int>& runs, testing::tracked /*held*/) {
  ++runs;
  co_return;
}

}  // namespace

TEST_CASE("under Docker's seccomp profile, loops take epoll and say why once") {
  if (!in_own_process()) return;
  testing::forbid({SYS_io_uring_setup, SYS_io_uring_enter, SYS_io_uring_register}, EPERM);
  check_fall_back("Operation not permitted", "Allow io_uring_setup");
}

TEST_CASE("a profile that lets a ring be made but not entered is found out at the start") {
  if (!in_own_process() || !have_io_uring()) return;
  testing::forbid({SYS_io_uring_enter}, EPERM);
  check_fall_back("Operation not permitted", "io_uring_enter");
}

TEST_CASE("on a kernel without io_uring and other late calls, loops take epoll") {
  if (!in_own_process()) return;
  testing::forbid({SYS_io_uring_setup, SYS_epoll_pwait2, SYS_preadv2, SYS_pwritev2, SYS_membarrier}, ENOSYS);
  check_fall_back("not implemented", "Linux 6.1");
}

TEST_CASE("on a kernel whose io_uring is too old, loops take epoll") {
  if (!in_own_process()) return;
  testing::forbid({SYS_io_uring_setup}, EINVAL);
  check_fall_back("Invalid argument", "Linux 6.1");
}

TEST_CASE("GYRE_DRIVER steers the automatic choice as people type it, and a wrong value is named") {
  if (!in_own_process()) return;
  const auto driver_with = [](const char* value, driver asked) {
    setenv("GYRE_DRIVER", value, 1);  // NOLINT(concurrency-mt-unsafe): no other thread reads the environment now
    gyre::event_loop loop({.driver = asked});
    testing::settle(loop);
    return loop.driver();
  };
  CHECK(driver_with(" Epoll\n", driver::automatic) == driver::epoll);
  CHECK(driver_with("io_uring", driver::epoll) == driver::epoll);
  CHECK(message_of<std::invalid_argument>([&] { driver_with("kqueue", driver::automatic); }) ==
        "GYRE_DRIVER is \"kqueue\"; it must be io_uring or epoll");
}

TEST_CASE("a tiny ring carries hundreds of operations at once, though both its queues overflow") {
  for (const unsigned entries : {1U, 4U}) {
    gyre::run(exercise(200), {.ring_entries = entries});
    gyre::hosted_loop host({.ring_entries = entries});
    auto work = host.loop().spawn(exercise(200));
    while (!work.done()) host.poll();
    work.get();
  }
}

TEST_CASE("a ring that finds the completion queue full still wakes its loop") {
  gyre::detail::counter in_flight;
  const auto sleeper = gyre::detail::make_driver(
      {.kind = driver::automatic, .ring_entries = 1, .hosted = false, .in_flight = in_flight});
  for (int round = 0; round < 3; ++round) {
    std::thread([&] {
      for (int ring = 0; ring < 100; ++ring) sleeper->ring();
    }).join();
    const auto start = std::chrono::steady_clock::now();
    sleeper->wait(20s);
    CHECK(std::chrono::steady_clock::now() - start < 20s);
    while (sleeper->has_events()) sleeper->poll();
  }
}

TEST_CASE("a doorbell that fails is rung until it works, and a long failure is logged") {
  if (!in_own_process() || !have_io_uring()) return;
  const testing::captured_log log;
  gyre::event_loop loop({.driver = driver::io_uring, .spin = 0s});
  await_sleep(loop);
  failing_calls* kernel = failing_calls::intercept({SYS_io_uring_register, SYS_io_uring_enter});
  if (kernel == nullptr) return;

  for (const int error : {ENOMEM, EAGAIN, EINTR, EOVERFLOW}) {
    const long before = kernel->failures();
    kernel->fail(error, 5);
    while (kernel->failures() < before + 5) await_sleep(loop);
  }
  CHECK(log.text().empty());

  kernel->fail(ENOMEM);
  std::thread healer([&] {
    CHECK(testing::eventually([&] { return log.has("cannot wake a loop"); }));
    kernel->heal();
  });
  while (!log.has("cannot wake a loop")) await_sleep(loop);
  healer.join();
}

TEST_CASE("a kernel that is short of memory gets a smaller ring, or else the call throws and can be repeated") {
  if (!in_own_process() || !have_io_uring()) return;
  failing_calls* kernel = failing_calls::intercept({SYS_io_uring_setup});
  if (kernel == nullptr) return;

  gyre::event_loop loop({.driver = driver::io_uring});
  kernel->fail(ENOMEM);
  CHECK(contains(refusal_to_start(loop), "ulimit -l"));
  const long before = kernel->failures();
  kernel->fail(ENOMEM, 6);
  loop.spawn(exercise(20)).get();
  CHECK(kernel->failures() == before + 6);
  CHECK(loop.driver() == driver::io_uring);
}

TEST_CASE("a loop for whose ring no locked memory is left uses epoll, and the next one tries again") {
  if (!in_own_process() || !have_io_uring()) return;
  failing_calls* kernel = failing_calls::intercept({SYS_io_uring_setup});
  if (kernel == nullptr) return;

  const testing::captured_log log;
  kernel->fail(ENOMEM);
  gyre::event_loop starved;
  starved.spawn(exercise()).get();
  CHECK(starved.driver() == driver::epoll);
  CHECK(log.has("ulimit -l"));

  kernel->heal();
  gyre::event_loop later;
  testing::settle(later);
  CHECK(later.driver() == driver::io_uring);
}

TEST_CASE("a sink that hands its lines to a loop does not deadlock that loop's start") {
  if (!in_own_process()) return;
  testing::forbid({SYS_io_uring_setup}, EPERM);
  alarm(60);
  gyre::event_loop loop;
  std::string heard;
  gyre::set_log_sink([&](const std::string& line) { loop.execute([&heard, line] { heard += line; }); });
  testing::settle(loop);
  gyre::set_log_sink(nullptr);
  testing::settle(loop);
  CHECK(contains(heard, "epoll"));
}

TEST_CASE("accept passes over the errors of a connection that has died in the backlog") {
  if (!in_own_process()) return;
  failing_calls* kernel = failing_calls::intercept({SYS_accept4});
  if (kernel == nullptr) return;
  for (const int error : {ECONNABORTED, EPROTO, ENOPROTOOPT, EOPNOTSUPP, ENETDOWN, EHOSTUNREACH}) {
    const long before = kernel->failures();
    kernel->fail(error, 1);
    CHECK_NOTHROW(gyre::run(testing::tcp_pair(), {.driver = driver::epoll}));
    CHECK(kernel->failures() == before + 1);
  }
}

TEST_CASE("requests that the kernel turns away for a while are not lost") {
  if (!in_own_process() || !have_io_uring()) return;
  failing_calls* kernel = failing_calls::intercept({SYS_io_uring_enter});
  if (kernel == nullptr) return;
  gyre::event_loop loop({.ring_entries = 4});
  testing::settle(loop);
  for (const int error : {EAGAIN, ENOMEM, EBUSY, EINTR}) {
    const long before = kernel->failures();
    kernel->fail(error, 10, 15);
    loop.spawn(exercise(10)).get();
    CHECK(kernel->failures() == before + 10);
  }
}

TEST_CASE("a socket that epoll has no room for fails its own wait, and works again later") {
  if (!in_own_process()) return;
  failing_calls* kernel = failing_calls::intercept({SYS_epoll_ctl});
  if (kernel == nullptr) return;
  gyre::event_loop loop({.driver = driver::epoll});
  kernel->fail(ENOSPC);
  CHECK(contains(refusal_to_start(loop), "max_user_watches"));
  kernel->heal();

  connection pair = loop.spawn(testing::tcp_pair()).get();
  kernel->fail(ENOSPC);
  CHECK(loop.spawn(gyre::as_result(pair.second.readable())).get().error() == std::errc::no_space_on_device);
  kernel->heal();
  loop.spawn(converse(pair, 4)).get();
}

TEST_CASE("a loop that finds no descriptor free names the cure, keeps none, and starts later") {
  if (!in_own_process()) return;
  for (const driver kind : {driver::automatic, driver::epoll}) {
    gyre::run(exercise(), {.driver = kind});  // Opens what the process keeps for good.
    const std::size_t before = testing::open_descriptors();
    gyre::event_loop loop({.driver = kind});
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    const rlimit none{.rlim_cur = 0, .rlim_max = limit.rlim_max};
    setrlimit(RLIMIT_NOFILE, &none);
    const std::string message = refusal_to_start(loop);
    setrlimit(RLIMIT_NOFILE, &limit);
    CHECK(contains(message, "ulimit -n"));
    CHECK(testing::open_descriptors() == before);
    loop.spawn(exercise()).get();
  }
}

TEST_CASE("when no thread can start, the call throws and names the cure, and works later") {
  if (!in_own_process()) return;
  failing_calls* kernel = failing_calls::intercept({SYS_clone, SYS_clone3});
  if (kernel == nullptr) return;
  gyre::loop_group loops(2, {.driver = driver::epoll});
  testing::settle(loops[0]);
  const auto offloaded = []() -> gyre::task<int> { co_return co_await gyre::offload([] { return 7; }); };
  const auto visit = [&]() -> gyre::task<> { co_await gyre::switch_to(loops[1]); };
  const testing::captured_log log;
  const auto size_of_self = []() -> gyre::task<std::uint64_t> {
    const gyre::file self = co_await gyre::file::open("/proc/self/exe");
    co_return co_await self.size();
  };

  kernel->fail(EAGAIN);
  CHECK(loops[0].spawn(gyre::as_result(size_of_self())).get().error() == std::errc::not_enough_memory);
  CHECK(log.has("ulimit -u"));
  CHECK(contains(refusal_to_start(loops[1]), "ulimit -u"));
  CHECK(contains(message_of<std::system_error>([&] { loops[0].spawn(visit).get(); }), "ulimit -u"));
  CHECK(contains(message_of<std::system_error>([&] { loops[0].spawn(offloaded).get(); }), "ulimit -u"));
  kernel->heal();
  loops[0].spawn(visit).get();
  CHECK(loops[0].spawn(size_of_self()).get() > 0);
  CHECK(loops[0].spawn(offloaded).get() == 7);

  kernel->fail(EAGAIN);  // The pool has one thread now, and makes do with it.
  const auto many = [&]() -> gyre::task<int> {
    const auto [a, b, c] = co_await gyre::when_all(offloaded(), offloaded(), offloaded());
    co_return a + b + c;
  };
  CHECK(loops[0].spawn(many).get() == 21);
  kernel->heal();
}

TEST_CASE("a storm of signals loses no byte, and ends no sleep or wait early") {
  static std::atomic<int> caught;
  caught = 0;
  struct sigaction counting{};
  counting.sa_handler = [](int) { ++caught; };  // Without SA_RESTART.
  REQUIRE(sigaction(SIGURG, &counting, nullptr) == 0);

  gyre::loop_group loops(2, {.spin = 0s});
  const auto thread_of = [](gyre::event_loop& loop) { return loop.submit(pthread_self).get(); };
  const std::array targets{thread_of(loops[0]), thread_of(loops[1]), pthread_self()};
  const std::jthread storm([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      for (const pthread_t target : targets) pthread_kill(target, SIGURG);
      std::this_thread::sleep_for(20us);
    }
  });
  const auto nap = [&]() -> gyre::task<std::chrono::nanoseconds> {
    const auto start = gyre::loop_clock::now();
    co_await gyre::switch_to(loops[1]);
    co_await gyre::sleep_for(5ms);
    co_return gyre::loop_clock::now() - start;
  };
  for (int round = 0; round < 10 || caught < 1000; ++round) {
    auto traffic = loops[0].spawn(exercise());
    CHECK(loops[0].spawn(nap).get() >= 5ms);
    auto endless = loops[1].spawn(testing::forever());
    const auto start = std::chrono::steady_clock::now();
    CHECK(!endless.wait_for(2ms));
    CHECK(std::chrono::steady_clock::now() - start >= 2ms);
    traffic.get();
  }
}

TEST_CASE("whichever allocation fails while submitting, the call throws and its work never runs, or it runs once") {
  using call = std::function<void(gyre::event_loop&, std::atomic<int>&, const testing::tracked&)>;
  const std::array<call, 6> calls{
      [](auto& loop, auto& runs, auto& held) { loop.execute([&runs, held] { ++runs; }); },
      [](auto& loop, auto& runs, auto& held) { loop.lazy_execute([&runs, held] { ++runs; }); },
      [](auto& loop, auto& runs, auto& held) { loop.execute_at_turn_end([&runs, held] { ++runs; }); },
      [](auto& loop, auto& runs, auto& held) { loop.submit([&runs, held] { ++runs; }).wait(); },
      [](auto& loop, auto& runs, auto& held) { loop.schedule(0s, [&runs, held] { ++runs; }).wait(); },
      [](auto& loop, auto& runs, auto& held) { loop.spawn(count(runs, held)).wait(); }};
  for (const std::size_t limit : {std::size_t{1}, std::numeric_limits<std::size_t>::max()}) {
    for (const call& submit : calls) {
      sweep([&](std::size_t allowed) {
        std::atomic<int> runs{0};
        std::atomic<int> live{0};
        int accepted = 0;
        bool failed = false;
        std::optional<gyre::event_loop> loop;
        try {
          const failing_heap heap(allowed);
          loop.emplace(gyre::loop_options{.max_pending_tasks = limit});
          submit(*loop, runs, testing::tracked(live));
          accepted = 1;
          failed = heap.has_failed();
        } catch (const std::bad_alloc&) {
          failed = true;
          if (loop) testing::settle(*loop);  // The failure has used up no place in the queue.
        }
        {
          const failing_heap heap(0);
          loop.reset();
        }
        CHECK(runs == accepted);
        CHECK(live == 0);
        return failed;
      });
    }
  }
}

TEST_CASE("an inbox that cannot grow refuses work, and keeps the order of what it took") {
  gyre::event_loop loop;
  int accepted = 0;
  int refused = 0;
  int in_order = 0;
  const auto send = [&] {
    loop.execute([&in_order, number = accepted] { in_order += number == in_order ? 1 : 0; });
    ++accepted;
  };
  testing::loop_blocker blocker(loop);
  for (int round = 0; round < 20; ++round) {  // Long enough for the sender to become the favourite.
    try {
      const failing_heap heap(0);
      while (!heap.has_failed()) send();
    } catch (const std::bad_alloc&) {
      ++refused;
    }
    for (int each = 0; each < 100; ++each) send();
  }
  blocker.release();
  testing::settle(loop);
  CHECK(refused > 0);
  CHECK(in_order == accepted);
}

TEST_CASE("messages that cannot be refused get through without any memory") {
  if (!in_own_process()) return;  // There the inbox has never grown.
  gyre::event_loop loop;
  testing::settle(loop);
  int received = 0;
  {
    const failing_heap heap(0);
    const auto receive = [](void* address) { ++**static_cast<int**>(address); };
    for (int each = 0; each < 2000; ++each) loop.next_executor().notify(receive, &received);
  }
  testing::settle(loop);
  CHECK(received == 2000);
}

TEST_CASE("whichever allocation fails inside a task, it gets bad_alloc and nothing is left behind") {
  std::atomic<int> runs{0};
  std::atomic<int> live{0};
  const auto fan_out = [&](gyre::scope& children) -> gyre::task<> {
    for (int child = 0; child < 3; ++child) children.spawn(count(runs, testing::tracked(live)));
    co_return;
  };
  sweep([&](std::size_t allowed) {
    const bool failed = testing::in_task([&]() -> gyre::task<bool> {
      const testing::tracked held(live);
      runs = 0;
      const failing_heap heap(allowed);
      try {
        co_await gyre::spawn(count(runs, held));
        co_await gyre::with_timeout(1h, gyre::when_all(count(runs, held), count(runs, held)));
        co_await gyre::when_any(testing::forever(), count(runs, held));
        co_await gyre::with_scope(fan_out);
        const gyre::channel<testing::tracked> queue(4);
        co_await queue.send(held);
      } catch (const std::bad_alloc&) {
        co_return true;
      }
      co_return heap.has_failed();
    });
    CHECK(live == 0);
    CHECK((failed || runs == 7));
    return failed;
  });
}

TEST_CASE("a program started by fork and exec inherits none of a loop's descriptors, and the loop goes on") {
  const auto inherited = [] {
    return testing::child_process({"sh", "-c", "ls -l /proc/self/fd/ | grep -c -e anon_inode -e socket"})
        .finish()
        .output;
  };
  const std::string from_the_start = inherited();
  gyre::event_loop loop;
  const auto listener = gyre::tcp_listener::bind("127.0.0.1:0");
  const gyre::signal_set signals{SIGUSR2};
  connection pair = loop.spawn(testing::tcp_pair()).get();
  loop.spawn(converse(pair, 4)).get();
  CHECK(inherited() == from_the_start);

  // The child holds copies of every descriptor until it is let go, while the parent closes and reuses their numbers.
  std::array<int, 2> leash{};
  REQUIRE(pipe2(leash.data(), O_CLOEXEC) == 0);
  const auto start_child = [&] {
    const pid_t child = fork();
    if (child != 0) return child;
    char ignored = 0;
    if (read(leash[0], &ignored, 1) == 1) execl("/bin/sh", "sh", "-c", "exit 5", nullptr);
    _exit(1);
  };
  const std::array children{loop.submit(start_child).get(), start_child()};
  pair = {};
  loop.spawn(exercise()).get();
  REQUIRE(write(leash[1], "go", 2) == 2);
  for (const pid_t child : children) {
    int status = 0;
    REQUIRE(waitpid(child, &status, 0) == child);
    CHECK(WEXITSTATUS(status) == 5);
  }
  await_sleep(loop);
  loop.spawn(exercise()).get();
  for (const int end : leash) close(end);
}
