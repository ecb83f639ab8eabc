// gyre-hosted: Gyre inside a program that already has an epoll loop, with no thread of Gyre's own.

#include <gyre/gyre.hpp>

#include <fmt/core.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <cstdint>
#include <thread>

namespace {

using namespace std::chrono_literals;

gyre::task<> count_down(int from) {
  for (; from > 0; --from) {
    fmt::print("task: {}\n", from);
    co_await gyre::sleep_for(70ms);
  }
}

int check(int result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::system_category(), call);
  return result;
}

void watch(int epoll, int fd) {
  epoll_event interest{.events = EPOLLIN, .data = {.fd = fd}};
  check(epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &interest), "epoll_ctl");
}

/// The program's own business: a timer that ticks ten times a second.
int open_ticker() {
  const int ticker = check(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), "timerfd_create");
  const timespec period{.tv_sec = 0, .tv_nsec = 100'000'000};
  const itimerspec ticks{.it_interval = period, .it_value = period};
  check(timerfd_settime(ticker, 0, &ticks, nullptr), "timerfd_settime");
  return ticker;
}

}  // namespace

int main() try {
  gyre::hosted_loop hosted;
  const int ticker = open_ticker();
  const int epoll = check(epoll_create1(EPOLL_CLOEXEC), "epoll_create1");
  watch(epoll, ticker);
  watch(epoll, hosted.native_handle());

  // Work from any thread makes the handle readable.
  auto counting = hosted.loop().spawn(count_down(5));
  std::thread([&] { hosted.loop().execute([] { fmt::print("callable: from another thread\n"); }); }).join();

  while (!counting.done()) {
    epoll_event event{};
    if (epoll_wait(epoll, &event, 1, hosted.timeout_ms()) == 1 && event.data.fd == ticker) {
      std::uint64_t ticks = 0;
      if (read(ticker, &ticks, sizeof ticks) > 0) fmt::print("host: tick\n");
    } else {
      hosted.poll();
    }
  }
  counting.get();
} catch (const std::exception& error) {
  fmt::print(stderr, "gyre-hosted: {}\n", error.what());
  return 1;
}
