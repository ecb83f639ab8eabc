#pragma once

#include <gyre/detail/future/job.hpp>
#include <gyre/detail/loop/timer.hpp>
#include <gyre/loop/missed_runs.hpp>

#include <cstdint>
#include <optional>
#include <source_location>
#include <utility>

namespace gyre::detail {

enum class repeat : std::uint8_t { once, at_rate, at_rate_skipping, with_delay };

struct timetable {
  nanoseconds delay;
  repeat rule = repeat::once;
  nanoseconds period{};
};

/// A callable on the timer wheel. After `enrol` it belongs to its loop, which others ask to cancel it.
class scheduled_job : public future_state, work, public timer {
 public:
  /// Takes the first deadline and hands the job to its loop. If that throws, the job is destroyed.
  void enrol(nanoseconds delay);

  /// Cancels the job on its loop.
  void cancel_here() noexcept;

  /// The job that `entry` is part of, if it is part of one.
  static scheduled_job* owning(timer& entry) noexcept;

 protected:
  scheduled_job(executor& loop, std::source_location site) noexcept
      : future_state(&loop, site), work(&arm_first), timer(&become_due) {}

  /// Makes one run, and sees to it that the job then ends or is armed again, unless it throws.
  virtual void perform() = 0;
  virtual void drop_callable() noexcept = 0;
  virtual void cancel_run() noexcept {}

  /// Ends a job whose exception has been recorded. Call it outside the handler, so that the consumer is the last to
  /// hold the exception.
  virtual void fail() noexcept { end(); }

  void arm_at(instant when) noexcept;
  void end_cancelled() noexcept;
  void end() noexcept;

 private:
  static void arm_first(work& self) noexcept;
  static void become_due(timer& self) noexcept;
  static void run_once(work& self) noexcept;
  static void receive_cancellation(void* address) noexcept;

  void on_cancel() noexcept final;

  instant enrolled_at_;
};

/// A plain callable that runs once. There may be millions of these, so they are kept small.
template <class F>
class delayed_call final : public with_value<scheduled_job, outcome<F>> {
 public:
  template <class G>
  delayed_call(executor& loop, std::source_location site, G&& function)
      : with_value<scheduled_job, outcome<F>>(loop, site), function_(std::in_place, std::forward<G>(function)) {}

 private:
  void perform() override {
    this->set_value_from(function_.value());
    this->end();
  }
  void drop_callable() noexcept override { function_.reset(); }

  std::optional<F> function_;
};

/// A job that repeats, or whose run is a task.
class lasting_job : public scheduled_job, observer {
 protected:
  /// Throws: `std::invalid_argument` for a bad period.
  lasting_job(executor& loop, std::source_location site, const timetable& times);

  /// Calls a plain callable and returns null, or makes the strand that will call an asynchronous one.
  virtual spawned_strand* begin_run() = 0;
  /// Takes the result of a strand from `begin_run` that was not cancelled.
  virtual void end_run(spawned_strand& ended) = 0;

 private:
  void perform() final;
  void cancel_run() noexcept final;
  void fail() noexcept final;
  void on_ended() noexcept final;
  void after_run() noexcept;

  spawned_strand* running_ = nullptr;
  nanoseconds period_;
  repeat rule_;
};

/// `T` is what the future gives: nothing, for a periodic job.
template <class T, class F>
class lasting_call final : public with_value<lasting_job, T> {
 public:
  template <class G>
  lasting_call(executor& loop, std::source_location site, const timetable& times, G&& function)
      : with_value<lasting_job, T>(loop, site, times), function_(std::in_place, std::forward<G>(function)) {}

 private:
  spawned_strand* begin_run() override {
    if constexpr (asynchronous<F>) {
      return make_strand(*this->origin(), this->site(), [this] { return function_.value()(); });
    } else {
      this->set_value_from(function_.value());
      return nullptr;
    }
  }

  void end_run(spawned_strand& ended) override {
    this->set_value_from([&] { return ended.take<T>(); });
  }

  void drop_callable() noexcept override { function_.reset(); }

  std::optional<F> function_;
};

template <class T, class F>
future<T> schedule_lasting(executor& loop, const timetable& times, std::source_location site, F&& function) {
  auto* job = new lasting_call<T, std::decay_t<F>>(loop, site, times, std::forward<F>(function));
  job->enrol(times.delay);
  return future<T>(job);
}

template <class F, class T = outcome<std::decay_t<F>>>
future<T> schedule_once(executor& loop, nanoseconds delay, std::source_location site, F&& function) {
  if constexpr (asynchronous<std::decay_t<F>>) {
    return schedule_lasting<T>(loop, {delay}, site, std::forward<F>(function));
  } else {
    auto* job = new delayed_call<std::decay_t<F>>(loop, site, std::forward<F>(function));
    job->enrol(delay);
    return future<T>(job);
  }
}

}  // namespace gyre::detail
