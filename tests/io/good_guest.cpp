// Gyre leaves the process as it found it.

#include "io/io_support.hpp"
#include "support/echo.hpp"
#include "support/own_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace {

using gyre::task;
using testing::in_own_process;

/// Closes the standard streams for as long as it lives.
class closed_standard_streams {
 public:
  closed_standard_streams() {
    for (const int fd : numbers) saved_.push_back(fcntl(fd, F_DUPFD_CLOEXEC, 3));
    for (const int fd : numbers) close(fd);
  }
  closed_standard_streams(closed_standard_streams&&) = delete;
  ~closed_standard_streams() {
    for (const int fd : numbers) dup2(saved_[static_cast<std::size_t>(fd)], fd);
  }

  static bool are_still_closed() {
    return std::ranges::all_of(numbers, [](int fd) { return fcntl(fd, F_GETFD) < 0; });
  }

 private:
  static constexpr std::array numbers{0, 1, 2};
  std::vector<int> saved_;
};

task<bool> stay_closed_beside_all_that_gyre_opens(const testing::scratch_directory& folder) {
  gyre::event_loop other;
  co_await other.submit([] {});
  const gyre::hosted_loop hosted;
  const auto connection = co_await testing::tcp_pair();
  const auto listener = gyre::unix_listener::bind(folder / "socket");
  const auto local = co_await gyre::unix_stream::connect(folder / "socket");
  const auto pair = gyre::unix_stream::pair();
  const auto datagrams = gyre::udp_socket::bind("127.0.0.1:0");
  const auto pipe = gyre::make_pipe();
  const auto made = co_await gyre::file::open(folder / "file", gyre::file_mode::write);
  const auto beneath = co_await gyre::file::open_beneath(folder.path(), "file");
  const gyre::signal_set signals(SIGUSR1);
  const auto child = gyre::process::start({"cat"}, {.input = gyre::stdio::pipe, .output = gyre::stdio::pipe});
  co_return closed_standard_streams::are_still_closed();
}

task<std::string> cpus_of_child() {
  auto child = gyre::process::start({"grep", "Cpus_allowed:", "/proc/self/status"}, {.output = gyre::stdio::pipe});
  const gyre::process_result ended = co_await child.communicate();
  co_return ended.output;
}

/// The exit status of a forked child that runs `body`, or the negated signal that kills it.
template <class Body>
int status_of_fork(Body body) {
  const pid_t child = fork();
  if (child == 0) _exit(body());
  int status = 0;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

/// Waits as a host would, and says whether that was left alone.
bool waits_undisturbed(int poller, int timeout_ms) {
  epoll_event event{};
  return epoll_wait(poller, &event, 1, timeout_ms) >= 0;
}

}  // namespace

TEST_CASE("none of Gyre's descriptors takes the number of a closed standard stream") {
  if (!in_own_process()) return;
  const testing::scratch_directory folder;
  const bool stayed_closed = [&] {
    const closed_standard_streams closed;
    return gyre::run(stay_closed_beside_all_that_gyre_opens(folder));
  }();
  CHECK(stayed_closed);
}

TEST_CASE("a loop's pin reaches neither its children nor the pool's threads nor the caller of run") {
  const auto cpus = testing::allowed_cpus();
  if (cpus.size() < 2) return testing::skip("a pin changes nothing on one CPU");
  if (!in_own_process()) return;  // There the pools have no threads yet.
  const std::string unpinned = gyre::run(cpus_of_child());
  const auto check = [&]() -> task<> {
    CHECK(testing::allowed_cpus().size() == 1);
    CHECK_EQ(co_await gyre::offload(testing::allowed_cpus), cpus);
    CHECK_EQ(co_await cpus_of_child(), unpinned);
    CHECK(testing::allowed_cpus().size() == 1);
    CHECK(status_of_fork([] {
            cpu_set_t allowed{};
            sched_getaffinity(0, sizeof allowed, &allowed);
            return CPU_COUNT(&allowed) > 1 ? 0 : 1;
          }) == 0);
  };
  gyre::run(check(), {.pin_to_cpu = true});
  CHECK(testing::allowed_cpus() == cpus);
  gyre::event_loop({.pin_to_cpu = true}).spawn(check).get();
}

TEST_CASE("no system call of the caller is interrupted after run, or after a hosted loop") {
  const int poller = epoll_create1(EPOLL_CLOEXEC);
  gyre::run(testing::tcp_pair());
  CHECK(waits_undisturbed(poller, 100));
  static_cast<void>(gyre::hosted_loop());
  CHECK(waits_undisturbed(poller, 100));
  close(poller);
}

TEST_CASE("a host's wait is not interrupted when its loop's sockets, files or inbox have something") {
  gyre::event_loop other;
  const gyre::endpoint server = testing::start_echo_server(other);
  const testing::scratch_directory folder;
  gyre::hosted_loop hosted;
  const int poller = epoll_create1(EPOLL_CLOEXEC);
  epoll_event wanted{.events = EPOLLIN, .data = {}};
  epoll_ctl(poller, EPOLL_CTL_ADD, hosted.native_handle(), &wanted);

  const auto work = [&]() -> task<> {
    gyre::tcp_stream peer = co_await gyre::tcp_stream::connect(server);
    for (int round = 0; round < 20; ++round) {
      co_await testing::round_trip(peer, "hello");
      co_await other.schedule(1ms, [] {});
      co_await gyre::write_file(folder / "file", "text");
    }
  };
  auto working = hosted.loop().spawn(work);
  int interruptions = 0;
  while (!working.done()) {
    if (!waits_undisturbed(poller, hosted.timeout_ms())) ++interruptions;
    hosted.poll();
  }
  CHECK(interruptions == 0);
  CHECK_NOTHROW(working.get());
  close(poller);
}

TEST_CASE("a forked child has the dispositions from before the signal_set") {
  const gyre::signal_set signals(SIGUSR2);
  const auto raise_and_go_on = [] { return raise(SIGUSR2); };
  CHECK(status_of_fork(raise_and_go_on) == -SIGUSR2);
  CHECK(raise_and_go_on() == 0);
}

TEST_CASE("exit ends the process from a task on a user's thread, with a static task group") {
  if (const auto ending = testing::ending_of_own_process()) {
    CHECK_MESSAGE(ending->status == 42, ending->output);
    return;
  }
  static gyre::task_group tasks;
  const auto leave = []() -> task<> {
    tasks.spawn(testing::forever());
    co_await gyre::yield();
    std::exit(42);  // NOLINT(concurrency-mt-unsafe): only one thread calls it
  };
  std::thread([&] { gyre::run(leave()); }).join();
}

TEST_CASE("exit ends the process from an offload, with a static loop and task group") {
  if (const auto ending = testing::ending_of_own_process()) {
    CHECK_MESSAGE(ending->status == 42, ending->output);
    return;
  }
  static gyre::event_loop loop;
  static gyre::task_group tasks;
  const auto leave = [] { std::exit(42); };  // NOLINT(concurrency-mt-unsafe): only one thread calls it
  alarm(30);
  tasks.spawn_on(loop, gyre::offload(leave));
  pause();
}

TEST_CASE("a thread that first uses Gyre in the destructor of a pthread key leaves nothing behind") {
  if (testing::sanitized) return;
  static gyre::event_loop* loop = nullptr;
  gyre::event_loop receiver;
  loop = &receiver;
  pthread_key_t key{};
  REQUIRE(pthread_key_create(&key, [](void* /*value*/) { testing::settle(*loop); }) == 0);
  const auto run_threads = [key](int count) {
    for (; count > 0; --count) std::thread([key] { pthread_setspecific(key, &key); }).join();
  };
  run_threads(10);
  const std::size_t before = testing::resident_bytes();
  run_threads(testing::rounds_for_machine(4000));
  CHECK(testing::resident_bytes() < before + (std::size_t{4} << 20));
  pthread_key_delete(key);
}
