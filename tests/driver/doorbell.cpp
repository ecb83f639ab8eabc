// Who wakes a loop, and when.

#include "driver/kernel_ring.hpp"
#include "support/support.hpp"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

using namespace testing;

namespace {

/// Starts the loop and returns once it has gone to sleep.
void put_to_sleep(gyre::event_loop& loop) {
  const auto sleeps = loop.submit([&] { return loop.stats().sleeps; }).get();
  REQUIRE(eventually([&] { return loop.stats().sleeps > sleeps; }));
}

/// How often a group of two loops and the watchdog have given up their CPU.
std::size_t context_switches() {
  std::size_t total = 0;
  for (const char* name : {"gyre-0", "gyre-1", "gyre-watchdog"}) {
    for (const int thread : threads_named(name)) total += status_field("voluntary_ctxt_switches", thread);
  }
  return total;
}

/// Makes this thread, and those that it starts, see a kernel that cannot send a message without a ring.
void hide_direct_messages() {
  constexpr unsigned send_msg_ring = 31;
  std::array<sock_filter, 6> rules{{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_io_uring_register, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[1])),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, send_msg_ring, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EINVAL),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  }};
  const sock_fprog program{.len = rules.size(), .filter = rules.data()};
  REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
}

/// Hands work to `target` one piece at a time, with nothing else to wake it. Most pauses fall around the moment that it
/// goes to sleep; now and then a stream makes a favourite, whom it has to stop first.
void hand_off(gyre::event_loop& target, std::chrono::nanoseconds spin, int rounds) {
  std::atomic<int> answered{0};
  dice random(7);
  for (int round = 1; round <= rounds; ++round) {
    if (random.one_in(200)) {
      for (int filler = 0; filler < 300; ++filler) target.execute([] {});
    }
    if (random.one_in(2)) busy_wait(random.up_to(spin + 2us));
    target.execute([&answered, round] { answered.store(round, std::memory_order_release); });
    const auto give_up = std::chrono::steady_clock::now() + 20s;
    for (int look = 1; answered.load(std::memory_order_acquire) != round; ++look) {
      if (look < 200) continue;
      std::this_thread::yield();
      if (std::chrono::steady_clock::now() > give_up) FAIL("the wake-up of round ", round, " was lost");
    }
  }
}

}  // namespace

TEST_CASE("a busy loop is not rung") {
  gyre::event_loop loop(each_driver());
  loop_blocker blocker(loop);
  const auto before = loop.stats();
  for (int each = 0; each < 1000; ++each) loop.execute([] {});
  blocker.release();
  REQUIRE(eventually([&] { return loop.stats().tasks_run >= before.tasks_run + 1000; }));
  CHECK(loop.stats().rings_sent == before.rings_sent);
  CHECK(eventually([&] { return loop.stats().rings_skipped >= before.rings_skipped + 1000; }));
}

TEST_CASE("a burst rings once") {
  std::atomic<bool> burst_over{false};
  gyre::event_loop loop(each_driver());
  put_to_sleep(loop);
  const auto before = loop.stats().rings_sent;
  loop.execute([&] { burst_over.wait(false); });
  for (int each = 0; each < 1000; ++each) loop.execute([] {});
  CHECK(loop.stats().rings_sent == before + 1);
  burst_over = true;
  burst_over.notify_one();
}

TEST_CASE("lazy_execute keeps its place in the queue but wakes nobody, and runs at shutdown") {
  std::vector<int> order;
  gyre::event_loop loop(each_driver());
  put_to_sleep(loop);
  const auto before = loop.stats();
  loop.lazy_execute([&] { order.push_back(1); });
  std::this_thread::sleep_for(10ms);
  CHECK(loop.stats().rings_sent == before.rings_sent);
  CHECK(loop.stats().tasks_pending == 1);
  loop.submit([&] { order.push_back(2); }).get();

  put_to_sleep(loop);
  loop.lazy_execute([&] { order.push_back(3); });
  loop.shutdown().get();
  CHECK(order == std::vector{1, 2, 3});
}

TEST_CASE("a timer from another thread wakes the loop only if it is due before the planned wake-up") {
  gyre::event_loop loop(each_driver());
  auto planned = loop.schedule(1h, [] {});
  put_to_sleep(loop);
  const auto before = loop.stats().rings_sent;
  auto later = loop.schedule(2h, [] {});
  CHECK(loop.stats().rings_sent == before);
  loop.schedule(1ms, [] {}).get();
  CHECK(loop.stats().rings_sent == before + 1);
}

TEST_CASE("an idle process makes no wake-ups") {
  auto options = each_driver();
  options.stall_threshold = 20ms;
  gyre::loop_group loops(2, options);
  for (auto& loop : loops) {
    loop.spawn(gyre::sleep_for(1h));
    put_to_sleep(loop);
  }
  std::this_thread::sleep_for(200ms);  // The watchdog takes one more look.
  const std::size_t before = context_switches();
  std::this_thread::sleep_for(300ms);
  CHECK(before > 0);
  CHECK(context_switches() == before);
}

TEST_CASE("a flag for work that the kernel has already run does not keep a loop awake") {
  io_uring_params layout{};
  const auto probe = static_cast<int>(syscall(SYS_io_uring_setup, 1, &layout));
  if (probe < 0) return skip("io_uring is not allowed");
  close(probe);

  gyre::detail::kernel_ring ring(8, false);
  const std::size_t size = layout.sq_off.flags + sizeof(unsigned);
  void* const shared = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, ring.fd(), IORING_OFF_SQ_RING);
  REQUIRE(shared != MAP_FAILED);
  static_cast<unsigned*>(shared)[layout.sq_off.flags / sizeof(unsigned)] |= IORING_SQ_TASKRUN;
  munmap(shared, size);

  CHECK(ring.needs_entering());
  ring.submit_and_collect();
  CHECK_FALSE(ring.needs_entering());
}

TEST_CASE("loops are woken on a kernel that needs a ring to send a message") {
  std::thread([] {
    hide_direct_messages();
    gyre::event_loop loop({.spin = 0us});
    for (int round = 0; round < 20; ++round) {
      put_to_sleep(loop);
      std::thread([&] { settle(loop); }).join();
    }
    CHECK(loop.stats().rings_sent >= 20);
  }).join();
}

TEST_CASE("no wake-up is lost in a million hand-offs") {
  const int rounds = rounds_for_machine(sanitized ? 25'000 : 250'000);
  for (const std::chrono::nanoseconds spin : {0us, 3us}) {
    gyre::event_loop target({.spin = spin});
    gyre::event_loop sender({.stall_threshold = 0s});
    hand_off(target, spin, rounds);
    sender.submit([&] { hand_off(target, spin, rounds); }).get();
    CHECK(target.stats().rings_sent > 100);
  }
}
