#pragma once

#include <gyre/core/job.hpp>
#include <gyre/loop/timer.hpp>

#include <cstdint>
#include <optional>
#include <source_location>
#include <utility>

namespace gyre {

/// What a task at a fixed rate does when it has fallen behind.
enum class missed_runs : std::uint8_t {
  make_up,  ///< It runs back to back until it has caught up.
  skip,     ///< It goes on at the next deadline that is still to come.
};

namespace detail {

enum class repeat : std::uint8_t { once, at_rate, at_rate_skipping, with_delay };

struct timetable {
  nanoseconds delay;
  repeat rule = repeat::once;
  nanoseconds period{};
};

/// A callable on the timer wheel. After `enrol` it belongs to its loop, which others ask to cancel it.
class scheduled_job : public future_state, work, public timer, observer {
 public:
  /// Takes the first deadline and hands the job to its loop. If that throws, the job is destroyed.
  void enrol(const timetable& times);

  /// Cancels the job on its loop.
  void cancel_here() noexcept;

  /// The job that `entry` is part of, if it is part of one.
  static scheduled_job* owning(timer& entry) noexcept;

 protected:
  scheduled_job(executor& loop, std::source_location site) noexcept
      : future_state(&loop, site), work(&arm_first), timer(&become_due) {}

  /// Calls a plain callable and returns null, or makes the strand that will call an asynchronous one.
  virtual strand* begin_run() = 0;
  /// Takes the result of a strand from `begin_run` that was not cancelled.
  virtual void end_run(strand& ended) = 0;
  virtual void drop_callable() noexcept = 0;

 private:
  static void arm_first(work& self) noexcept;
  static void become_due(timer& self) noexcept;
  static void run_once(work& self) noexcept;
  static void receive_cancellation(void* address) noexcept;

  void on_cancel() noexcept final;
  void on_ended() noexcept final;
  void arm_at(instant when) noexcept;
  void after_run() noexcept;
  void fail() noexcept;
  void end_cancelled() noexcept;
  void end() noexcept;

  strand* running_ = nullptr;
  instant enrolled_at_;
  nanoseconds period_{};
  repeat rule_ = repeat::once;
};

/// `T` is what the future gives: nothing, for a periodic job.
template <class T, class F>
class scheduled_call final : public with_value<scheduled_job, T> {
 public:
  template <class G>
  scheduled_call(executor& loop, std::source_location site, G&& function)
      : with_value<scheduled_job, T>(loop, site), function_(std::in_place, std::forward<G>(function)) {}

 private:
  strand* begin_run() override {
    if constexpr (asynchronous<F>) {
      return make_strand(*this->origin(), this->site(), [this] { return function_.value()(); });
    } else {
      this->set_value_from(function_.value());
      return nullptr;
    }
  }

  void end_run(strand& ended) override {
    this->set_value_from([&] { return ended.take<T>(); });
  }

  void drop_callable() noexcept override { function_.reset(); }

  std::optional<F> function_;
};

template <class T, class F>
future<T> schedule(executor& loop, const timetable& times, std::source_location site, F&& function) {
  auto* job = new scheduled_call<T, std::decay_t<F>>(loop, site, std::forward<F>(function));
  job->enrol(times);
  return future<T>(job);
}

}  // namespace detail
}  // namespace gyre
