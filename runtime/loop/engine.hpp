// The loop itself: an executor, a driver and a timer wheel, and the turn that serves all three.
//
// Its thread shares ownership of it, so an `event_loop` can be destroyed by one of its own tasks.
#pragma once

#include <gyre/detail/base/counter.hpp>
#include <gyre/detail/executor/executor.hpp>
#include <gyre/loop/event_loop.hpp>
#include <gyre/loop/loop_options.hpp>
#include "base/real_time.hpp"
#include "driver/io_driver.hpp"
#include "executor/executor_host.hpp"
#include "loop/activity.hpp"
#include "loop/catch_up.hpp"
#include "loop/lifecycle.hpp"
#include "loop/timer_wheel.hpp"
#include "loop/virtual_clock.hpp"
#include "os/cpus.hpp"
#include "os/spin_policy.hpp"

#include <algorithm>
#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <thread>

namespace gyre::detail {

class engine final : public executor_host, public std::enable_shared_from_this<engine> {
 public:
  /// Where a loop stands among others.
  struct membership {
    std::shared_ptr<loop_set> group;
    std::size_t index;
  };

  static std::shared_ptr<engine> make(const loop_options& options, const membership& place = {});
  engine(const loop_options& options, const membership& place);
  engine(engine&&) = delete;
  ~engine();

  static engine& of(const executor& tasks) noexcept { return static_cast<engine&>(tasks.host()); }

  // For any thread.

  /// Starts a thread of the loop's own.
  void start() override;
  void ring() noexcept override { driver_->ring(); }

  /// Waits for that thread, or lets it finish by itself if the caller is a loop.
  void join() noexcept;

  [[nodiscard]] executor& tasks() const noexcept override { return *tasks_; }
  [[nodiscard]] lifecycle& life() noexcept { return life_; }
  [[nodiscard]] const loop_options& options() const noexcept { return options_; }
  [[nodiscard]] std::size_t index_in_group() const noexcept { return index_; }
  [[nodiscard]] const std::shared_ptr<virtual_clock>& clock() const noexcept { return clock_; }
  [[nodiscard]] driver driver_kind() const noexcept { return driver_kind_.load(std::memory_order_relaxed); }
  [[nodiscard]] bool is_running() const noexcept;
  [[nodiscard]] loop_stats stats() noexcept;

  [[nodiscard]] std::uint64_t tasks_pending() const noexcept;

  /// Counts a timer that is about to be sent through the inbox, and takes that back if it is refused.
  void note_timer_sent() noexcept { timers_sent_.fetch_add(1, std::memory_order_relaxed); }
  void note_timer_refused() noexcept { timers_sent_.fetch_sub(1, std::memory_order_relaxed); }

  // For the stall watchdog.
  [[nodiscard]] bool is_watched() const noexcept { return watched_; }
  [[nodiscard]] bool is_awake() noexcept { return activity_.current() < activity::idle; }
  [[nodiscard]] bool is_busy() noexcept { return activity_.current() == activity::busy; }
  [[nodiscard]] pid_t thread_id() const noexcept { return thread_id_; }
  /// Stands still only while one piece of work runs, or the loop has nothing to do.
  [[nodiscard]] std::uint64_t progress() const noexcept { return turns_.get() + tasks_->tasks_run(); }
  void count_stall() noexcept { stalls_.add(); }

  /// The time on this loop's clock.
  [[nodiscard]] instant now() const noexcept {
    return clock_ ? clock_->now().load(std::memory_order_relaxed) : real_now();
  }

  [[nodiscard]] int io_ratio() const noexcept { return io_ratio_.load(std::memory_order_relaxed); }
  void set_io_ratio(int percent) noexcept { io_ratio_.store(percent, std::memory_order_relaxed); }

  /// What `this_loop()` gives: the user's object while there is one, and then a stand-in.
  [[nodiscard]] event_loop& handle() const noexcept { return *handle_.load(std::memory_order_acquire); }
  void set_handle(event_loop* user) noexcept {
    handle_.store(user != nullptr ? user : &stand_in_, std::memory_order_release);
  }

  // For the loop's thread.

  /// Where a loop runs: on a thread of its own, on that of a caller of `run`, or in a host's calls of `poll`.
  enum class home : std::uint8_t { own_thread, caller, host };

  /// Makes the driver and enters `started`. Throws: why it cannot; the state then stays.
  void open(home place);

  /// Pins the thread for as long as the result lives, if the options ask for that.
  [[nodiscard]] std::optional<cpu_pin> pin() const;

  /// Takes turns and sleeps until the loop has terminated.
  void run() noexcept;

  /// Takes one turn for a host, unless this is called from inside one.
  void poll() noexcept;
  [[nodiscard]] bool is_polling() const noexcept { return polling_; }
  [[nodiscard]] instant next_poll() const noexcept { return next_poll_; }

  void note_timer_received(instant enrolled_at) noexcept {
    ++timers_received_;
    timer_received_ = std::max(timer_received_, enrolled_at);
  }
  void close_driver() noexcept { driver_.reset(); }

  [[nodiscard]] timer_wheel& timers() noexcept { return timers_; }
  [[nodiscard]] io_driver& io() const noexcept { return *driver_; }
  void add_turn_end_call(work& call) noexcept { turn_end_calls_.push(call); }

 private:
  class residence;

  instant turn_for_host() noexcept;
  void take_turn() noexcept;
  void expire_timers() noexcept;
  [[nodiscard]] nanoseconds time_for_tasks(nanoseconds time_for_io) const noexcept;
  bool run_tasks(instant until) noexcept;
  bool run_turn_end_calls() noexcept;
  [[nodiscard]] bool has_work() noexcept;
  bool spin() noexcept;
  void sleep() noexcept;
  std::optional<instant> fall_asleep() noexcept;
  void wake_up() noexcept;
  void close() noexcept;

  const loop_options options_;
  const std::size_t index_;
  const cpu_set cpus_ =
      cpu_set::of_this_thread();  ///< Of the thread that made the loop, not of the one that starts it.
  std::shared_ptr<executor> tasks_;
  std::shared_ptr<virtual_clock> clock_;
  lifecycle life_;
  event_loop stand_in_;
  std::atomic<event_loop*> handle_{&stand_in_};
  std::atomic<int> io_ratio_;
  std::atomic<driver> driver_kind_;
  std::thread thread_;
  std::unique_ptr<io_driver> driver_;
  bool hosted_ = false;
  const bool watched_;
  pid_t thread_id_ = 0;
  counter stalls_;

  alignas(128) std::atomic<std::uint64_t> timers_sent_{0};  ///< Relaxed: the inbox orders it before the timer.

  alignas(128) instant real_time_;  ///< The latest reading of the steady clock.
  std::size_t batch_size_ = 1;
  counter turns_;
  std::uint64_t timers_received_ = 0;
  instant timer_received_;  ///< When the latest of those was scheduled.
  catch_up catch_up_;
  bool polling_ = false;
  instant next_poll_ = never;
  instant planned_wake_ = never;
  work_queue turn_end_calls_;
  spin_policy spinning_;
  activity activity_;
  counter operations_in_flight_;
  timer_wheel timers_;
};

/// For a thread that has to wait although it may host loops, which what it waits for may need: polls them until `done`.
/// Returns at once if there are none. It is for destructors, so `done` must be small enough to take no memory.
void poll_hosted_loops_until(const std::function<bool()>& done) noexcept;

}  // namespace gyre::detail
