#include <gyre/task/custom_wait.hpp>

#include "support/support.hpp"

#include <functional>

namespace {

using gyre::task;
using testing::in_task;

/// Leaves starting and stopping to the test.
class scripted_wait final : public gyre::custom_wait<std::unique_ptr<int>> {
 public:
  using action = std::function<void(scripted_wait&)>;

  explicit scripted_wait(const action& begin, const action& stop = nothing) : begin_(&begin), stop_(&stop) {}

  [[nodiscard]] std::string describe() const override { return "the script"; }

  static inline const action nothing = [](scripted_wait& /*self*/) {};

 private:
  void on_start() override { (*begin_)(*this); }
  void on_cancel() noexcept override { (*stop_)(*this); }

  const action* begin_;
  const action* stop_;
};

}  // namespace

TEST_CASE("a custom wait can end inside its start, later on its loop, or on another thread") {
  gyre::event_loop other;
  const scripted_wait::action at_once = [](scripted_wait& self) { self.finish(new int(1)); };
  const scripted_wait::action later = [&](scripted_wait& self) { gyre::this_loop().execute([&] { at_once(self); }); };
  const scripted_wait::action afar = [&](scripted_wait& self) { other.execute([&] { at_once(self); }); };
  in_task([&]() -> task<> {
    const gyre::event_loop& home = gyre::this_loop();
    const auto all = co_await gyre::when_all(scripted_wait(at_once), scripted_wait(later), scripted_wait(afar));
    CHECK(*std::get<0>(all) + *std::get<1>(all) + *std::get<2>(all) == 3);
    const auto alone = co_await scripted_wait(afar);
    CHECK((*alone == 1 && home.in_event_loop()));
  });
}

TEST_CASE("a custom wait's failures reach its waiter, under its description") {
  const scripted_wait::action throwing = [](scripted_wait& /*self*/) { throw std::runtime_error("no start"); };
  const scripted_wait::action failing = [](scripted_wait& self) { self.fail(make_error_code(std::errc::io_error)); };
  const scripted_wait::action unasked = [](scripted_wait& self) { self.finish_cancelled(); };
  CHECK_THROWS_WITH(gyre::run(scripted_wait(throwing)), "no start");
  CHECK_THROWS_WITH(gyre::run(scripted_wait(failing)), "the script: Input/output error");
  CHECK(gyre::run(gyre::as_result(scripted_wait(unasked))).error() == std::errc::operation_canceled);
  CHECK_THROWS_WITH(gyre::run(gyre::with_timeout(1ms, scripted_wait(scripted_wait::nothing, unasked))),
                    "timed out waiting for the script");
}

TEST_CASE("a custom wait does not start in a task that is cancelled") {
  int starts = 0;
  const scripted_wait::action count = [&](scripted_wait& /*self*/) { ++starts; };
  gyre::run(gyre::when_any(gyre::sleep_for(0s), scripted_wait(count)));
  CHECK(starts == 0);
}

TEST_CASE("a custom wait whose value races its cancellation gives the value, or has been stopped once") {
  gyre::event_loop other;
  std::atomic<bool> claimed{false};
  int stops = 0;
  gyre::future<bool> finished;
  const scripted_wait::action begin = [&](scripted_wait& self) {
    finished = other.submit([&] { return !claimed.exchange(true) && (self.finish(new int(1)), true); });
  };
  const scripted_wait::action stop = [&](scripted_wait& self) {
    ++stops;
    if (!claimed.exchange(true)) self.finish_cancelled();
  };
  in_task([&]() -> task<> {
    testing::dice random(1);
    for (int round = 0; round < testing::rounds_for_machine(20'000); ++round) {
      claimed = false;
      stops = 0;
      const auto value = co_await gyre::as_result(gyre::with_timeout(random.up_to(2us), scripted_wait(begin, stop)));
      const bool was_given = co_await finished;
      REQUIRE(value.has_value() == was_given);
      REQUIRE((was_given ? stops <= 1 : stops == 1));
    }
  });
}
