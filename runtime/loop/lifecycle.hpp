// Takes one loop through its states.
//
// Any thread may move the state forward. The loop acts on that at the end of its next turn.
#pragma once

#include <gyre/base/clock.hpp>
#include <gyre/detail/executor/work.hpp>
#include <gyre/detail/loop/timer.hpp>
#include <gyre/executor/loop_state.hpp>
#include "loop/loop_set.hpp"

#include <cstdint>
#include <memory>
#include <mutex>

namespace gyre::detail {

class engine;

class lifecycle : timer {
 public:
  /// `group` is null for a loop on its own.
  lifecycle(engine& loop, std::shared_ptr<loop_set> group);

  /// The set that holds this loop alone.
  [[nodiscard]] const std::shared_ptr<loop_set>& own_set() const noexcept { return own_; }

  /// Puts the loop into its sets, once a shared pointer owns it.
  void enlist(const std::shared_ptr<engine>& loop);

  // For any thread.

  /// Held while the loop leaves `not_started`, and while a shutdown begins.
  [[nodiscard]] std::mutex& transition_mutex() noexcept { return mutex_; }

  void begin_draining(nanoseconds quiet_period, nanoseconds timeout, std::shared_ptr<loop_set> together_with) noexcept;
  void begin_shutdown() noexcept;

  // For the loop.

  void add_hook(work& hook) noexcept;

  /// Acts on a change of state. `worked` says whether the turn ran anything.
  void follow(bool worked) noexcept;

  /// When the loop has to look again, even if nothing happens.
  [[nodiscard]] instant next_deadline() const noexcept;

  void note_sleep(std::uint64_t sleep) noexcept;

  /// Whether the loop is shut down and empty. It must not sleep then: a sender may still keep its inbox from closing,
  /// and will not ring if its message is refused.
  [[nodiscard]] bool is_ending() const noexcept;

  /// Enters `terminated`, and says so. The rest of a draining group may have been waiting only for this loop.
  void end() noexcept;

 private:
  static void time_is_up(timer& self) noexcept;

  void begin(loop_state next, std::unique_lock<std::mutex> lock) noexcept;
  void terminate() noexcept;
  void log_stragglers() const;
  [[nodiscard]] bool is_held() const noexcept;
  [[nodiscard]] bool waits_only_for_quiet() const noexcept;

  template <class Visitor>
  void for_each_set(Visitor visit) const {
    visit(*own_);
    if (group_) visit(*group_);
  }

  engine& loop_;
  std::shared_ptr<loop_set> own_ = std::make_shared<loop_set>();
  std::shared_ptr<loop_set> group_;
  std::mutex mutex_;

  // Written before the state becomes `shutting_down`, and read by the loop after it has seen that.
  std::shared_ptr<loop_set> draining_with_;
  nanoseconds quiet_period_{};
  instant give_up_at_;

  loop_state seen_ = loop_state::started;
  instant quiet_at_;
  bool quiet_ = false;
  work_queue hooks_;
};

}  // namespace gyre::detail
