#include "loop/timer_wheel.hpp"

#include "support/support.hpp"

#include <deque>
#include <map>

using namespace testing;
using gyre::detail::instant;
using std::chrono::nanoseconds;

namespace {

/// Runs a wheel beside an ordered map, which keeps ties in the order inserted.
class checked_wheel {
 public:
  explicit checked_wheel(instant start) : now_(start), timers_(300) {
    for (entry& each : timers_) each.fired = &fired_;
    wheel_.expire(now_);
  }

  void step(dice& random) {
    entry& chosen = timers_[random.below(timers_.size())];
    if (!chosen.linked()) {
      const instant deadline = pick_deadline(random);
      wheel_.arm(chosen, deadline);
      chosen.place = model_.emplace(deadline, &chosen);
    } else if (random.one_in(3)) {
      wheel_.disarm(chosen);
      model_.erase(chosen.place);
    }
    if (random.one_in(8)) advance(random);
  }

  [[nodiscard]] std::size_t total_fired() const { return total_fired_; }

 private:
  struct entry : gyre::detail::timer {
    entry() : timer([](timer& self) noexcept { static_cast<entry&>(self).fired->push_back(&self); }) {}
    std::vector<timer*>* fired = nullptr;
    std::multimap<instant, timer*>::iterator place;
  };

  static nanoseconds any_scale(dice& random, std::uint64_t bits) {
    return nanoseconds(random.below(std::uint64_t{1} << random.below(bits + 1)));
  }

  instant pick_deadline(dice& random) const {
    switch (random.below(8)) {
      case 0: return model_.empty() ? now_ : std::next(model_.begin(), std::ssize(model_) / 2)->first;  // A tie.
      case 1: return now_ - any_scale(random, 40);
      case 2: return random.one_in(10) ? gyre::detail::never : now_;
      case 3: {  // Just before, at or after the boundary of a level.
        const std::int64_t span = std::int64_t{1} << (6 * random.below(10));
        return instant(nanoseconds((now_.time_since_epoch().count() / span + 1) * span - 1)) + random.up_to(2ns);
      }
      default: return now_ + any_scale(random, 56);
    }
  }

  void advance(dice& random) {
    const instant next = wheel_.next_deadline();
    REQUIRE(wheel_.size() == model_.size());
    REQUIRE((model_.empty() || next <= std::max(now_, model_.begin()->first)));
    if (random.one_in(2) && next > now_ && next - now_ < 24h) {
      now_ = next - random.up_to(1ns);
    } else {
      now_ += any_scale(random, 48);
    }

    std::vector<gyre::detail::timer*> expected;
    for (; !model_.empty() && model_.begin()->first <= now_; model_.erase(model_.begin())) {
      expected.push_back(model_.begin()->second);
    }
    fired_.clear();
    wheel_.expire(now_);
    REQUIRE((fired_ == expected));
    REQUIRE(wheel_.next_deadline() > now_);
    total_fired_ += fired_.size();
  }

  instant now_;
  gyre::detail::timer_wheel wheel_;
  std::multimap<instant, gyre::detail::timer*> model_;
  std::deque<entry> timers_;
  std::vector<gyre::detail::timer*> fired_;
  std::size_t total_fired_ = 0;
};

gyre::task<> sleep_then_note(gyre::loop_clock::time_point deadline, int id, std::vector<int>& order) {
  co_await gyre::sleep_until(deadline);
  CHECK(gyre::loop_clock::now() >= deadline);
  order.push_back(id);
}

}  // namespace

TEST_CASE("the wheel agrees with an ordered model, through level boundaries and years of uptime") {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    INFO("seed ", seed);
    dice random(seed);
    const auto wheel = std::make_unique<checked_wheel>(instant(std::chrono::years(seed * 9)));
    for (int step = 0; step < 50'000; ++step) wheel->step(random);
    CHECK(wheel->total_fired() > 10'000);
  }
}

TEST_CASE("sleeps are never early, and end in deadline order with ties in the order armed") {
  std::vector<int> order;
  in_task(
      [&]() -> gyre::task<> {
        const auto soon = gyre::loop_clock::now() + 200ms;
        co_await gyre::when_all(sleep_then_note(soon + 3ms, 4, order), sleep_then_note(soon + 1ms, 2, order),
                                sleep_then_note(soon + 1ms, 3, order), sleep_then_note(soon, 1, order),
                                sleep_then_note(soon - 2h, 0, order));
      },
      each_driver());
  CHECK(order == std::vector{0, 1, 2, 3, 4});
}

TEST_CASE("a deadline that has passed is ready at once, so it wins beside a wait that always is") {
  in_task([]() -> gyre::task<> {
    const gyre::channel<int> backlog(1);
    co_await backlog.send(1);
    const auto overdue = co_await gyre::when_any(gyre::sleep_until(gyre::loop_clock::now() - 1s), backlog.receive());
    CHECK(std::get<0>(overdue).has_value());
    const auto no_delay = co_await gyre::when_any(gyre::sleep_for(0s), backlog.receive());
    CHECK(std::get<0>(no_delay).has_value());
    CHECK(backlog.size() == 1);
  });
}

TEST_CASE("durations of any unit work, and the largest of each means never") {
  using namespace std::chrono;
  in_task([]() -> gyre::task<> {
    const auto start = steady_clock::now();
    co_await gyre::sleep_for(duration<double>(0.002));
    co_await gyre::sleep_until(system_clock::now() + 2ms);
    co_await gyre::sleep_until(steady_clock::now() + 2ms);
    CHECK(steady_clock::now() - start >= 6ms);
    co_await gyre::sleep_for(hours::min());
    co_await gyre::sleep_until(system_clock::time_point::min());

    const bool outlasted = co_await throws<gyre::timed_out>(gyre::with_timeout(
        2ms, gyre::when_any(gyre::sleep_for(hours::max()), gyre::sleep_for(nanoseconds::max()),
                            gyre::sleep_for(duration<double>::max()), gyre::sleep_for(duration<std::uint64_t>::max()),
                            gyre::sleep_until(system_clock::time_point::max()),
                            gyre::sleep_until(steady_clock::time_point::max()))));
    CHECK(outlasted);
    CHECK(gyre::this_loop().stats().timers == 0);
  });
  CHECK_THROWS_AS(std::ignore = gyre::sleep_for(duration<double>(std::numeric_limits<double>::quiet_NaN())),
                  std::invalid_argument);
}
