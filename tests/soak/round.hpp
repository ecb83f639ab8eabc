// A round of the soak: new loops, a mix of activities on them and on the resident loops, a sudden or a graceful end,
// and then a check of the books.
#pragma once

#include <gyre/gyre.hpp>
#include "support/dice.hpp"

#include <atomic>
#include <cstdint>
#include <string_view>
#include <vector>

namespace soak {

using namespace std::chrono_literals;
using testing::dice;

/// Prints the reason and the seed, and aborts.
[[noreturn]] void fail(std::string_view reason);

inline void expect(bool holds, std::string_view promise) {
  if (!holds) fail(promise);
}

/// What the activities of a round share.
struct stage {
  gyre::event_loop& any_loop(dice& chance) const { return *loops[chance.below(loops.size())]; }

  std::vector<gyre::event_loop*> loops;
  gyre::endpoint echo_server;
  std::atomic<std::uint64_t> steps{0};

  std::atomic<std::int64_t> owed{0};  ///< Raised for each thing that is handed over, and lowered when it arrives.
  gyre::channel<std::int64_t> parcels{4};
  gyre::mutex lock;
  bool lock_is_held = false;
};

/// One step of an activity, which a task repeats until it is cancelled. It may end with `rejected_execution`.
using activity = gyre::task<> (*)(stage&, dice&);

gyre::task<> hop(stage& on, dice& chance);
gyre::task<> race_timers(stage& on, dice& chance);
gyre::task<> spawn_and_cancel(stage& on, dice& chance);
gyre::task<> send_parcel(stage& on, dice& chance);
gyre::task<> receive_parcel(stage& on, dice& chance);
gyre::task<> hold_lock(stage& on, dice& chance);
gyre::task<> offload_call(stage& on, dice& chance);
gyre::task<> visit_short_lived_loop(stage& on, dice& chance);
gyre::task<> talk_to_server(stage& on, dice& chance);
gyre::task<> write_and_read_file(stage& on, dice& chance);

/// The server's handler.
gyre::task<> echo_until_reset(gyre::tcp_stream peer);

/// Plays one round, and gives the number of steps that were completed.
std::uint64_t play_round(std::uint64_t seed, gyre::loop_group& residents);

}  // namespace soak
