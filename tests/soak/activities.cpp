// The activities that need no I/O.

#include "soak/round.hpp"

namespace soak {
namespace {

/// Is owed for as long as it lives.
class debt {
 public:
  explicit debt(stage& on) noexcept : on_(on) { ++on_.owed; }
  debt(debt&&) = delete;
  ~debt() { --on_.owed; }

 private:
  stage& on_;
};

gyre::task<int> nap_on(stage& on, gyre::event_loop& loop, std::chrono::nanoseconds length) {
  const debt frame(on);
  co_await gyre::switch_to(loop);
  const auto start = gyre::loop_clock::now();
  co_await gyre::sleep_for(length);
  expect(gyre::loop_clock::now() - start >= length, "no sleep ends early");
  co_return 1;
}

gyre::task<int> any_nap(stage& on, dice& chance) {
  gyre::event_loop& loop = on.any_loop(chance);
  return nap_on(on, loop, chance.up_to(500us));
}

}  // namespace

gyre::task<> hop(stage& on, dice& chance) {
  for (std::uint64_t left = chance.below(20); left > 0; --left) {
    gyre::event_loop& next = on.any_loop(chance);
    co_await gyre::switch_to(next);
    co_await gyre::yield();
    expect(next.in_event_loop(), "a task is on the loop that it switched to");
  }
}

gyre::task<> race_timers(stage& on, dice& chance) {
  const gyre::event_loop& home = gyre::this_loop();
  auto first = any_nap(on, chance);
  auto second = any_nap(on, chance);
  const auto limit = chance.up_to(500us);
  if (chance.one_in(2)) {
    const auto any = co_await gyre::first_success(std::move(first), std::move(second));
    expect(std::get<0>(any) || std::get<1>(any), "a race has a winner");
  } else {
    const auto any =
        co_await gyre::as_result(gyre::with_timeout(limit, gyre::first_success(std::move(first), std::move(second))));
    expect(any || any.error() == std::errc::timed_out, "a race has a winner, unless it times out");
  }
  expect(home.in_event_loop(), "a task goes on where it was");
}

gyre::task<> spawn_and_cancel(stage& on, dice& chance) {
  gyre::event_loop& target = on.any_loop(chance);
  const auto delay = chance.up_to(300us);
  gyre::future<int> child;
  if (chance.one_in(2)) {
    child = target.spawn(nap_on(on, target, delay));
  } else {
    child = target.schedule(delay, [owed = std::make_unique<debt>(on)] { return 1; });
  }
  co_await gyre::shield(gyre::sleep_for(chance.up_to(300us)));
  if (chance.one_in(2)) child.cancel();
  try {
    const int value = co_await gyre::shield(std::move(child));
    expect(value == 1, "a future gives its task's value");
  } catch (const gyre::future_cancelled&) {  // NOLINT(bugprone-empty-catch): by this task, or by a shutdown
  }
}

gyre::task<> send_parcel(stage& on, dice& chance) {
  const auto worth = static_cast<std::int64_t>(chance.below(1'000'000));
  const auto sent = co_await gyre::as_result(gyre::with_timeout(chance.up_to(200us), on.parcels.send(worth)));
  if (sent) on.owed += worth;
}

gyre::task<> receive_parcel(stage& on, dice& chance) {
  const auto parcel = co_await gyre::as_result(gyre::with_timeout(chance.up_to(200us), on.parcels.receive()));
  if (parcel) on.owed -= **parcel;
}

gyre::task<> hold_lock(stage& on, dice& chance) {
  const auto guard = co_await gyre::as_result(gyre::with_timeout(chance.up_to(1ms), on.lock.lock()));
  if (!guard) co_return;
  expect(!std::exchange(on.lock_is_held, true), "a mutex has one holder");
  co_await gyre::shield(gyre::yield());
  on.lock_is_held = false;
}

gyre::task<> offload_call(stage& on, dice& chance) {
  const auto owe = [&on] { return ++on.owed; };
  const auto called = co_await gyre::as_result(gyre::with_timeout(chance.up_to(100us), gyre::offload(owe)));
  if (called) --on.owed;
}

gyre::task<> visit_short_lived_loop(stage& on, dice& chance) {
  gyre::event_loop visited({.name = "short-lived", .stall_threshold = 0s});
  auto visit = visited.spawn(nap_on(on, visited, chance.up_to(1ms)));
  co_await gyre::shield(gyre::sleep_for(chance.up_to(1ms)));
  co_await gyre::shield(visited.shutdown());
  expect(visit.done(), "a loop ends after its tasks");
  co_await gyre::sleep_for(chance.up_to(5ms));
}

}  // namespace soak
