// Live tasks that yield, sleep or are cancelled. Starting them is not timed.

#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "tasks.hpp"

namespace bench {
namespace {

// Each task of a crowd has one of these, and awaits its call over and over.

struct yield {
  explicit yield(const executor& /*loop*/) {}
  task<> operator()() const { return asio::post(use_task); }
};

struct sleep {
  explicit sleep(const executor& loop) : alarm(loop) {}
  task<> operator()() {
    alarm.expires_after(short_wait);
    return alarm.async_wait(use_task);
  }

  timer alarm;
};

/// Setting the deadline again is what cancels the one before.
struct beat_timeout {
  explicit beat_timeout(const executor& loop) : deadline(loop) {}
  task<> operator()() {
    deadline.expires_after(long_wait);
    deadline.async_wait([](asio::error_code cancelled) { check(static_cast<bool>(cancelled)); });
    return asio::post(use_task);
  }

  timer deadline;
};

struct time_out {
  explicit time_out(const executor& loop) : deadline(loop), never(loop) {}
  task<> operator()() {
    deadline.expires_after(short_wait);
    deadline.async_wait([this](asio::error_code) { never.notify_all(); });
    return never.wait();
  }

  timer deadline;
  notifier never;
};

struct crowd {
  std::size_t present = 0;
  std::size_t steps = 0;
  bool leaving = false;
  double figure = 0;
};

template <class Step>
task<> keep_stepping(executor loop, crowd& all) {
  Step step(loop);
  for (++all.present; !all.leaving; ++all.steps) co_await step();
  --all.present;
}

/// The task that keeps time is one of the crowd.
template <class Step>
task<> time_steps(executor loop, crowd& all, std::size_t count, std::size_t tasks) {
  Step step(loop);
  do {
    co_await step();
  } while (all.present + 1 < tasks);

  const cpu_stopwatch watch;
  for (all.steps = 0; all.steps < count; ++all.steps) co_await step();
  all.figure = watch.nanoseconds_per(all.steps);
  all.leaving = true;
}

template <class Step>
double step_together(std::size_t count, std::size_t tasks) {
  asio::io_context context(one_thread);
  const auto loop = context.get_executor();
  crowd all;
  for (std::size_t i = 1; i < tasks; ++i) spawn(loop, keep_stepping<Step>(loop, all));
  spawn(loop, time_steps<Step>(loop, all, count, tasks));
  context.run();
  check(all.present == 0);
  return all.figure;
}

void tick_later(timer& ticker, std::size_t& ticks_left) {  // NOLINT(misc-no-recursion): it only queues the call
  ticker.expires_at(ticker.expiry() + short_wait);
  ticker.async_wait([&](asio::error_code) {  // NOLINT(misc-no-recursion)
    if (--ticks_left == 0) ticker.get_executor().context().stop();
    tick_later(ticker, ticks_left);
  });
}

double periodic(std::size_t count, std::size_t jobs) {
  asio::io_context loop(one_thread);
  std::size_t ticks_left = count;
  std::deque<timer> tickers;
  while (tickers.size() < jobs)
    tick_later(tickers.emplace_back(loop.get_executor(), timer::clock_type::now()), ticks_left);
  const cpu_stopwatch watch;
  loop.run();
  check(ticks_left == 0);
  return watch.nanoseconds_per(count);
}

/// A loop on which every task is asleep. Cancelling one is cancelling its timer, which it hears of by error code.
class sleepers {
 public:
  explicit sleepers(std::size_t count) {
    alarms_.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
      spawn(loop_.get_executor(), doze());
      if (i % 1000 == 0) loop_.poll();  // So that what only starting needs does not pile up.
    }
    loop_.poll();
    check(alarms_.size() == count);
  }

  void cancel() {
    for (timer* alarm : alarms_) alarm->cancel();
    loop_.run();
    check(cancelled_ == alarms_.size());
  }

 private:
  task<> doze() {
    timer alarm(loop_.get_executor(), long_wait);
    alarms_.push_back(&alarm);
    asio::error_code error;
    co_await alarm.async_wait(asio::redirect_error(use_task, error));
    if (error) ++cancelled_;
  }

  asio::io_context loop_{one_thread};
  std::vector<timer*> alarms_;
  std::size_t cancelled_ = 0;
};

double cancel(std::size_t count) {
  sleepers all(count);
  const stopwatch watch;
  all.cancel();
  return watch.nanoseconds_per(count);
}

double shut_down(std::size_t count) {
  std::optional<sleepers> all(count);
  const stopwatch watch;
  all.reset();
  return watch.nanoseconds_per(count);
}

double sleeper_bytes(std::size_t /*count*/, std::size_t count) {
  const memory_meter memory;
  const sleepers all(count);
  return memory.bytes_per(count) - sizeof(void*);  // The list of timers is only for `cancel`.
}

double timer_lateness(std::size_t count) {
  lateness late;
  const auto sleeper = [&](executor loop, std::size_t times) -> task<> {
    sleep step(loop);
    for (std::size_t i = 0; i < times; ++i) {
      const stopwatch watch;
      co_await step();
      late.note(watch);
    }
  };
  time_tasks(1, count, std::ref(sleeper));
  return late.median();
}

}  // namespace

workload_list crowd_workloads() {
  return {
      {"live-yield", step_together<yield>, 1000, warm_up::no},
      {"live-sleep", step_together<sleep>, 1000, warm_up::no},
      {"timeout", step_together<beat_timeout>, 1000},
      {"timeout-expiring", step_together<time_out>, 1000, warm_up::no},
      {"periodic", periodic, 1000, warm_up::no},
      {"cancel", mean_of<cancel>, 1000, warm_up::no},
      {"shutdown", mean_of<shut_down>, 1000, warm_up::no},
      {"sleeper-bytes", sleeper_bytes, 1'000'000, warm_up::no},
      {"timer-lateness", timer_lateness},
  };
}

}  // namespace bench
