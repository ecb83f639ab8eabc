#pragma once

#include <gyre/base/clock.hpp>
#include <gyre/detail/future/compiler_faults.hpp>
#include <gyre/detail/future/job.hpp>
#include <gyre/detail/loop/scheduled_job.hpp>
#include <gyre/detail/task/call.hpp>
#include <gyre/detail/task/wait_queue.hpp>
#include <gyre/future/future.hpp>
#include <gyre/loop/loop_stats.hpp>

#include <chrono>
#include <memory>
#include <utility>

namespace gyre {
namespace detail {

class loop_set;

// Each takes over `call` unless it throws.
void add_turn_end_call(executor& loop, work& call);
void add_shutdown_hook(executor& loop, work& call);

}  // namespace detail

/// What an `event_loop` and a `loop_group` have in common: taking work, and shutting down.
///
/// Every call is safe from any thread. A group gives each piece of work to its next loop in turn. Work never runs
/// inside the call that submits it, and what one thread gives to one loop starts in that order. Each submitting call
/// throws `rejected_execution` if the work is refused, or `std::system_error` if the loop cannot be started.
class work_target {
  using none = detail::none;
  using call_site = detail::call_site;

 public:
  work_target(work_target&&) = delete;

  /// Starts a task or another awaitable, or calls `function(args...)`, and returns the `future` of the result.
  ///
  /// The callable and its arguments are copied, as by `std::thread`. If it returns a task, that is awaited, and the
  /// callable lives until it has ended.
  /// Returns: `future<R>`.
  template <class F, class A = none, class B = none, class C = none, class D = none>
  decltype(auto) spawn(F&& function, A&& a = {}, B&& b = {}, C&& c = {}, D&& d = {}, call_site site = {}) {
    return detail::guard_if_fragile<F, A, B, C, D>(
        detail::launch(next_executor(), site.value,
                       detail::bind_given(std::forward<F>(function), std::forward<A>(a), std::forward<B>(b),
                                          std::forward<C>(c), std::forward<D>(d))));
  }
  template <class F, class... Args>
    requires detail::long_argument_list<Args...>
  decltype(auto) spawn(F&& function, Args&&... args) {
    return detail::guard_if_fragile<F, Args...>(
        detail::launch(next_executor(), {}, detail::bind_all(std::forward<F>(function), std::forward<Args>(args)...)));
  }

  /// The same as `spawn`, under the name that suits a plain callable.
  /// Returns: `future<R>`.
  template <class F, class A = none, class B = none, class C = none, class D = none>
  decltype(auto) submit(F&& function, A&& a = {}, B&& b = {}, C&& c = {}, D&& d = {}, call_site site = {}) {
    return spawn(std::forward<F>(function), std::forward<A>(a), std::forward<B>(b), std::forward<C>(c),
                 std::forward<D>(d), site);
  }
  template <class F, class... Args>
    requires detail::long_argument_list<Args...>
  decltype(auto) submit(F&& function, Args&&... args) {
    return spawn(std::forward<F>(function), std::forward<Args>(args)...);
  }

  /// Runs a plain callable. There is no future, so this is the cheapest way; an exception is logged.
  template <class F>
  void execute(F&& function, call_site site = {}) {
    detail::execute(next_executor(), site.value, std::forward<F>(function));
  }

  /// `execute` without the wake-up: on a sleeping loop, the callable waits for the next one, or for shutdown.
  template <class F>
  void lazy_execute(F&& function, call_site site = {}) {
    detail::detach(next_executor(), site.value, std::forward<F>(function),
                   [](detail::executor& loop, detail::work& call) { loop.submit(call, detail::lazy); });
  }

  /// Runs a plain callable once, after the tasks of the loop's current turn. For batching flushes.
  template <class F>
  void execute_at_turn_end(F&& function, call_site site = {}) {
    detail::detach(next_executor(), site.value, std::forward<F>(function), &detail::add_turn_end_call);
  }

  /// Runs a plain callable on the loop when it begins to shut down. Each hook runs once, in the order added.
  /// A group gives them all to its first loop.
  template <class F>
  void add_shutdown_hook(F&& function, call_site site = {}) {
    detail::detach(first_executor(), site.value, std::forward<F>(function), &detail::add_shutdown_hook);
  }

  /// Runs `function` once, `delay` after this call, and returns the `future` of its result. A negative delay means now.
  ///
  /// Scheduled work is cancelled when the loop begins to shut down. Cancelling frees the timer and the callable.
  /// Returns: `future<R>`.
  template <class F>
  decltype(auto) schedule(any_duration delay, F&& function, call_site site = {}) {
    return detail::guard_if_fragile<F>(
        detail::schedule_once(next_executor(), delay.value(), site.value, std::forward<F>(function)));
  }

  /// Runs `function` after `initial`, and then each time `period` after the last deadline. Runs never overlap.
  ///
  /// The future ends only by cancellation, or by an exception, which also stops the runs and is logged at once.
  /// Throws: `std::invalid_argument` unless `period` is positive.
  /// Returns: `future<>`.
  template <class F>
  decltype(auto) schedule_at_fixed_rate(any_duration initial, any_duration period, F&& function,
                                        missed_runs missed = missed_runs::make_up, call_site site = {}) {
    const auto rule = missed == missed_runs::skip ? detail::repeat::at_rate_skipping : detail::repeat::at_rate;
    return repeat({initial.value(), rule, period.value()}, site, std::forward<F>(function));
  }

  /// The same, but each run is `delay` after the end of the one before.
  /// Returns: `future<>`.
  template <class F>
  decltype(auto) schedule_with_fixed_delay(any_duration initial, any_duration delay, F&& function,
                                           call_site site = {}) {
    return repeat({initial.value(), detail::repeat::with_delay, delay.value()}, site, std::forward<F>(function));
  }

  /// Drains, and returns the `termination_future()`. Work is accepted until no task is live and none has come for
  /// `quiet_period`, or until `timeout`; then it is as if `shutdown()` were called. A second call changes nothing.
  ///
  /// Throws: `std::invalid_argument` if either is negative.
  future<> shutdown_gracefully(any_duration quiet_period = std::chrono::seconds(0),
                               any_duration timeout = std::chrono::seconds(15));

  /// Refuses new work, runs what was accepted and cancels live tasks. Returns the `termination_future()`.
  future<> shutdown();

  /// Completes when every loop has terminated. Each call gives a future of its own.
  [[nodiscard]] future<> termination_future() const;

  /// The least advanced state of any loop, except that a group has started once any of its loops has.
  [[nodiscard]] loop_state state() const noexcept;

  /// The loop's counters, or the sums of the group's.
  [[nodiscard]] loop_stats stats() const noexcept;

  /// Changes `loop_options::io_ratio`. Throws: `std::invalid_argument`.
  void set_io_ratio(int percent);

  // Gyre's own.
  virtual detail::executor& next_executor() noexcept = 0;
  [[nodiscard]] detail::gate& shutdown_gate() const noexcept;

 protected:
  explicit work_target(std::shared_ptr<detail::loop_set> loops) noexcept;
  ~work_target();

  [[nodiscard]] const std::shared_ptr<detail::loop_set>& loops() const noexcept { return loops_; }

 private:
  [[nodiscard]] detail::executor& first_executor() const noexcept;

  template <class F>
  decltype(auto) repeat(const detail::timetable& times, call_site site, F&& function) {
    return detail::guard_if_fragile<F>(
        detail::schedule_lasting<void>(next_executor(), times, site.value, std::forward<F>(function)));
  }

  std::shared_ptr<detail::loop_set> loops_;
};

}  // namespace gyre
