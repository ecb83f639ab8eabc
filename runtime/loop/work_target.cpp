#include <gyre/loop/work_target.hpp>

#include "base/checks.hpp"
#include "loop/engine.hpp"
#include "loop/loop_set.hpp"
#include "loop/options.hpp"

#include <algorithm>
#include <tuple>

namespace gyre {
namespace detail {
namespace {

/// Carries a call through the loop's queue, so that it keeps its order and is refused like other work.
class hand_in final : public work, public pooled {
 public:
  using receiver = void (*)(engine&, work&);

  static void send(executor& loop, work& call, receiver receive, submit_options how) {
    auto carrier = std::make_unique<hand_in>(call, receive);
    loop.submit(*carrier, how);
    std::ignore = carrier.release();
  }

  hand_in(work& call, receiver receive) noexcept : work(&arrive), call_(call), receive_(receive) {}

 private:
  static void arrive(work& item) noexcept {
    const std::unique_ptr<hand_in> self(static_cast<hand_in*>(&item));
    self->receive_(engine::of(*executor::current()), self->call_);
  }

  work& call_;
  receiver receive_;
};

}  // namespace

void add_turn_end_call(executor& loop, work& call) {
  if (executor::current() == &loop && loop.state() < loop_state::shutdown) {
    return engine::of(loop).add_turn_end_call(call);
  }
  hand_in::send(loop, call, [](engine& here, work& arrived) { here.add_turn_end_call(arrived); }, prompt);
}

void add_shutdown_hook(executor& loop, work& call) {
  hand_in::send(loop, call, [](engine& here, work& arrived) { here.life().add_hook(arrived); }, uncounted);
}

}  // namespace detail

work_target::work_target(std::shared_ptr<detail::loop_set> loops) noexcept : loops_(std::move(loops)) {}

work_target::~work_target() = default;

// Once the shutdown has begun, another thread may destroy this object; hence the copies of `loops_`.
future<> work_target::shutdown_gracefully(any_duration quiet_period, any_duration timeout) {
  const auto loops = loops_;
  loops->drain(detail::checked_not_negative("quiet_period", quiet_period.value()),
               detail::checked_not_negative("timeout", timeout.value()));
  return loops->end().make_future();
}

future<> work_target::shutdown() {
  const auto loops = loops_;
  loops->shut_down();
  return loops->end().make_future();
}

future<> work_target::termination_future() const { return loops_->end().make_future(); }

loop_state work_target::state() const noexcept {
  loop_state least = loop_state::terminated;
  bool any_started = false;
  loops_->for_each([&](const detail::engine& loop) {
    const loop_state state = loop.tasks().state();
    least = std::min(least, state);
    any_started = any_started || state != loop_state::not_started;
  });
  return any_started ? std::max(least, loop_state::started) : least;
}

loop_stats work_target::stats() const noexcept {
  loop_stats sum;
  loops_->for_each([&](detail::engine& loop) { sum += loop.stats(); });
  return sum;
}

void work_target::set_io_ratio(int percent) {
  detail::checked_io_ratio(percent);
  loops_->for_each([&](detail::engine& loop) { loop.set_io_ratio(percent); });
}

detail::executor& work_target::first_executor() const noexcept { return loops_->first()->tasks(); }

detail::gate& work_target::shutdown_gate() const noexcept { return loops_->shutdown_gate(); }

}  // namespace gyre
