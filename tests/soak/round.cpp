#include "soak/round.hpp"

#include <poll.h>

#include <array>
#include <memory>
#include <thread>

namespace soak {
namespace {

constexpr std::array<activity, 12> activities{
    &hop,          &race_timers,    &spawn_and_cancel, &send_parcel,    &receive_parcel,         &hold_lock,
    &offload_call, &talk_to_server, &talk_to_server,   &talk_to_server, &visit_short_lived_loop, &write_and_read_file};

gyre::loop_options any_options(dice& chance) {
  gyre::loop_options options{.name = "round", .stall_threshold = 0s};
  options.io_ratio = 1 + static_cast<int>(chance.below(100));
  options.ring_entries = 1U << chance.below(9);
  if (chance.one_in(2)) options.spin = 0s;
  if (chance.one_in(5)) options.max_pending_tasks = 64;
  return options;
}

gyre::task<> repeat(activity step, stage& on, std::uint64_t seed) {
  dice chance(seed);
  while (true) {
    bool refused = false;
    try {
      co_await step(on, chance);
      ++on.steps;
    } catch (const gyre::rejected_execution&) {
      refused = true;
    }
    if (refused || chance.one_in(64)) co_await gyre::sleep_for(chance.up_to(1ms));
  }
}

/// Sends bursts from a plain thread, some of them long enough to fill several chunks of the inbox.
void submit_bursts(const std::stop_token& stop, stage& on, std::uint64_t seed) {
  dice chance(seed);
  while (!stop.stop_requested()) {
    gyre::event_loop& target = on.any_loop(chance);
    const auto next = std::make_shared<std::uint64_t>(0);
    try {
      for (std::uint64_t sent = 0, size = 1U << chance.below(11); sent < size; ++sent) {
        auto arrive = [&on, next, sent] {
          expect((*next)++ == sent, "work from one thread starts in order");
          --on.owed;
        };
        chance.one_in(50) ? target.lazy_execute(std::move(arrive)) : target.execute(std::move(arrive));
        ++on.owed;
      }
    } catch (const gyre::rejected_execution&) {  // NOLINT(bugprone-empty-catch): what was refused is not owed
    }
    std::this_thread::sleep_for(chance.up_to(2ms));
  }
}

template <class Condition>
void host_until(gyre::hosted_loop& host, Condition met) {
  while (!met()) {
    pollfd handle{.fd = host.native_handle(), .events = POLLIN, .revents = 0};
    if (poll(&handle, 1, 1) > 0 || host.timeout_ms() == 0) host.poll();
  }
}

}  // namespace

std::uint64_t play_round(std::uint64_t seed, gyre::loop_group& residents) {
  dice chance(seed);
  stage on;
  gyre::hosted_loop host(any_options(chance));
  const gyre::loop_options options = any_options(chance);
  gyre::loop_group group(1 + chance.below(2 * gyre::usable_cpus() + 2), options);
  on.loops = {&host.loop()};
  for (gyre::loop_group* each : {&group, &residents}) {
    for (gyre::event_loop& loop : *each) on.loops.push_back(&loop);
  }

  auto listener = gyre::tcp_listener::bind("127.0.0.1:0");
  on.echo_server = listener.local_endpoint();
  gyre::loop_group& workers = chance.one_in(2) && options.max_pending_tasks > 64 ? group : residents;
  std::vector<gyre::future<>> running;
  running.push_back(residents.spawn(gyre::serve(std::move(listener), workers, echo_until_reset)));
  for (std::uint64_t left = 1 + chance.below(40); left > 0; --left) {
    const activity step = activities[chance.below(activities.size())];
    try {
      gyre::event_loop& home = on.any_loop(chance);
      running.push_back(home.spawn(repeat(step, on, chance.next())));
    } catch (const gyre::rejected_execution&) {  // NOLINT(bugprone-empty-catch): the round has one activity fewer
    }
  }

  {
    std::vector<std::jthread> submitters(chance.below(3));
    for (std::jthread& each : submitters) each = std::jthread(submit_bursts, std::ref(on), chance.next());
    const auto end = gyre::loop_clock::now() + chance.up_to(chance.one_in(4) ? 200ms : 10ms);
    host_until(host, [&] { return gyre::loop_clock::now() >= end; });

    if (chance.one_in(3)) group[chance.below(group.size())].shutdown();
    const auto ended = chance.one_in(2) ? group.shutdown() : group.shutdown_gracefully(0s, chance.up_to(5ms));
    host_until(host, [&] { return ended.done(); });
  }

  for (const gyre::future<>& each : running) each.cancel();
  for (gyre::future<>& each : running) {
    host_until(host, [&] { return each.done(); });
    try {
      each.get();
    } catch (const gyre::future_cancelled&) {  // NOLINT(bugprone-empty-catch): that is how an activity ends
    }
  }
  const auto host_ended = host.loop().shutdown();
  host_until(host, [&] { return host_ended.done(); });
  for (gyre::event_loop& loop : residents) loop.submit([] {}).get();

  while (const auto parcel = on.parcels.try_receive()) on.owed -= *parcel;
  expect(on.owed == 0, "all that was accepted arrives once");
  expect(static_cast<bool>(on.lock.try_lock()), "no lock is left held");
  expect(group.stats().operations_in_flight == 0, "no operation outlives its loop");
  return on.steps;
}

}  // namespace soak
