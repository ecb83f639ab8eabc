// What becomes of the tasks of a group that is destroyed.

#include <gyre/flow/task_group.hpp>

#include "support/own_process.hpp"
#include "support/support.hpp"

#include <csignal>

using namespace testing;

namespace {

gyre::task<> hold(tracked /*held*/) { co_await forever(); }

void abandon_task(gyre::event_loop& loop, std::atomic<int>& live) {
  gyre::task_group group;
  group.spawn_on(loop, hold, tracked(live));
}

}  // namespace

TEST_CASE("a task group's destructor cancels its tasks and waits for them, on a plain thread and on a host's") {
  const captured_log log;
  std::atomic<int> live{0};
  gyre::event_loop loop;
  abandon_task(loop, live);
  CHECK(live == 0);
  gyre::hosted_loop hosted;
  abandon_task(hosted.loop(), live);
  CHECK(live == 0);
  CHECK(log.text().empty());
}

TEST_CASE("destroying a task group that has tasks, inside a task, stops the program with a sentence") {
  if (const auto ending = ending_of_own_process()) {
    CHECK(ending->status == -SIGABRT);
    CHECK(contains(ending->output, "co_await its join() first"));
    return;
  }
  static_cast<void>(std::signal(SIGABRT, SIG_DFL));  // TSan objects to doctest's handler.
  std::atomic<int> live{0};
  gyre::event_loop loop;
  loop.submit([&] { abandon_task(loop, live); }).get();
}
