// One line of execution: a stack of coroutine frames that is on one loop at a time.
//
// A frame that calls or returns changes `top_`, and never resumes its caller. `call` runs the new top in place while
// few such calls are on the thread's stack; otherwise the frame suspends, and `run_frames` goes on with it. So the
// stack stays shallow whether or not the compiler makes tail calls.
//
// Everything here belongs to the loop that the strand is on, except the cancellation flag, `present_` and
// `destination_`. A canceller sets the flag and sends a message to the destination. The loop that receives it cancels
// the current wait if the strand is present, and otherwise passes the message on. A strand that has yet to arrive needs
// no more than the flag, which the message has made visible to that loop.
//
// A strand is either spawned, and then has a future (spawned_strand.hpp), or part of a wait (child_wait.hpp).
#pragma once

#include <gyre/detail/base/list.hpp>
#include <gyre/detail/executor/executor.hpp>
#include <gyre/detail/memory/pool.hpp>
#include <gyre/detail/task/local_values.hpp>
#include <gyre/detail/task/served_client.hpp>
#include <gyre/detail/task/strand_table.hpp>
#include <gyre/detail/task/wait.hpp>

#include <atomic>
#include <coroutine>
#include <source_location>
#include <string_view>

namespace gyre::detail {

class waiter;

/// The part of a coroutine's promise that its strand works with.
struct frame {
  std::coroutine_handle<> handle;
  strand* line = nullptr;
  frame* caller = nullptr;
  executor* home = nullptr;   ///< The loop to return to at the end, once the frame has switched.
  std::source_location site;  ///< The latest `co_await`, or before that the coroutine's definition.
};

/// A loop's note that a frame has switched away from it and must come back.
struct absence : list_node, pooled {
  absence(strand& who, executor& from, absence* older) noexcept : line(&who), home(&from), outer(older) {}

  strand* line;
  executor* home;
  absence* outer;
};

class strand : public work, public list_node {
 public:
  strand(strand&&) = delete;

  /// For any thread that knows that the strand is still there.
  void cancel() noexcept;
  [[nodiscard]] bool cancel_requested() const noexcept { return cancel_requested_.load(std::memory_order_relaxed); }

  /// Where it was spawned, or its combinator awaited.
  [[nodiscard]] std::source_location site() const noexcept { return site_; }

  /// The connection that this strand was started for, if it is a handler of `serve`.
  [[nodiscard]] virtual connection_id served_client() const noexcept { return connection_id::none; }

  // For the strand's own frames.

  [[nodiscard]] executor& loop() const noexcept { return *present_.load(std::memory_order_relaxed); }

  /// Puts `callee` on top, and runs it. Says whether the caller has to suspend, which it need not if `callee` has
  /// already left. If it has to, nothing of the strand may be touched afterwards.
  bool call(frame& callee) noexcept;

  /// The same, but charged like a ready wait, so that endless calls cannot hold the loop.
  bool call_as_wait(frame& callee) noexcept {
    if (!yield_if_over_budget()) return call(callee);
    enter(callee);
    return true;
  }

  /// Puts `callee` on top, and runs it on `target`. Throws: what `move_to` does; `callee` is then not on the stack.
  void call_on(executor& target, frame& callee);

  /// Takes the top frame off, and goes on with its caller, on the loop where that is.
  void leave(frame& callee) noexcept {
    top_ = callee.caller;
    if (callee.home != nullptr) [[unlikely]] {
      return_home(*std::exchange(callee.home, nullptr));
    } else {
      strand_table::of(loop()).go_on = true;
    }
  }

  /// Hands the strand to another loop. Nothing of it may be touched afterwards.
  /// Throws: what `executor::submit` does; the strand is then where it was.
  void move_to(executor& target);

  /// Says whether the top frame has to suspend for a wait that has just been started.
  bool suspend_for(wait& started, bool has_ended) noexcept {
    if (has_ended) return yield_if_over_budget();
    wait_ = &started;
    if (cancel_requested()) started.cancel();  // Starting it ran tasks, and one of them cancelled this strand.
    if (loop().is_unwinding()) [[unlikely]] {
      note_unwinding();
    }
    return true;
  }

  [[nodiscard]] local_values& locals() noexcept { return locals_; }
  void rename(std::string_view name);

  // For the loop that the strand is on.

  /// `executor::run`, with a short way for the work that is a strand.
  static std::size_t run_work_of(executor& here, std::size_t most) noexcept;

  /// Whether `test` holds for a loop that this strand or one of its ancestors is on, or must return to.
  template <class Test>
  [[nodiscard]] bool lives_on_any(Test test) const {
    for (const strand* each = this; each != nullptr; each = each->parent_) {
      if (test(each->loop())) return true;
      for (const absence* away = each->absences_; away != nullptr; away = away->outer) {
        if (test(*away->home)) return true;
      }
    }
    return false;
  }

  [[nodiscard]] bool is_on(const executor& place) const noexcept {
    return present_.load(std::memory_order_relaxed) == &place;
  }
  [[nodiscard]] const frame* top() const noexcept { return top_; }
  [[nodiscard]] const wait* current_wait() const noexcept { return wait_; }
  [[nodiscard]] const strand* parent() const noexcept { return parent_; }
  /// The name that the task gave itself, or else the signature of its first coroutine.
  [[nodiscard]] const char* name() const noexcept { return name_; }
  [[nodiscard]] bool shielded() const noexcept { return shielded_; }

 protected:
  strand(executor& origin, std::source_location site, runner first) noexcept
      : work(first), destination_(&origin), site_(site) {}
  ~strand() = default;

  void inherit(const strand& parent, bool behind_shield, const local_values& locals) noexcept {
    parent_ = &parent;
    shielded_ = behind_shield || parent.shielded_;
    if (!locals.empty()) locals_ = locals;
  }

  void set_first_frame(frame& first) noexcept {
    enter(first);
    if (!own_name_) name_ = first.site.function_name();
  }

  /// Its last frame has left. It is still listed with `here`.
  virtual void end(executor& here) noexcept = 0;

  /// Keep the strand there while a cancellation message is on its way to it.
  virtual void hold() noexcept = 0;
  virtual void let_go() noexcept = 0;

  // These are defined in runtime/task/resume.hpp.
  inline void settle(executor& here) noexcept;
  inline void unsettle(executor& here, executor* next) noexcept;
  inline bool run_frames(executor& here) noexcept;
  inline void stop_running(executor& here) noexcept;

 private:
  friend class child_strand;
  friend class spawned_strand;

  static void arrive(work& self) noexcept;
  static void come_home(work& self) noexcept;
  static void resume(work& self) noexcept;
  static void receive_cancellation(void* address) noexcept;

  void send_cancellation() noexcept;

  void enter(frame& callee) noexcept {
    callee.line = this;
    callee.caller = std::exchange(top_, &callee);
  }
  bool yield_if_over_budget() noexcept {
    if (loop().spend_budget()) [[likely]] {
      return false;
    }
    loop().defer(*this);
    note_unwinding();
    return true;
  }
  void note_unwinding() noexcept;
  inline void go_on(executor& here) noexcept;
  void leave_home(executor& home, executor& target);
  void submit_or_stay(executor& here, executor& target);
  void return_home(executor& home) noexcept;
  void drop_absence() noexcept;
  void drop_name() noexcept;

  std::atomic<executor*> present_{nullptr};  ///< The loop that the strand is on; null between loops.
  std::atomic<executor*> destination_;       ///< The loop that it is on or heading for; null at the end.
  frame* top_ = nullptr;
  std::atomic<bool> cancel_requested_{false};
  bool own_name_ = false;
  bool shielded_ = false;
  bool begins_if_cancelled_ = false;  ///< These two are a spawned strand's, and take no room here.
  bool keeps_value_ = true;
  std::uint8_t slices_seen_ = 0;  ///< In how many of the loop's slices it has been unwound, and the last of those.
  std::uint16_t last_slice_ = 0;
  const char* name_ = nullptr;
  std::source_location site_;

  // A switch touches none of these, and so does not have to fetch them from the other core.
  wait* wait_ = nullptr;
  absence* absences_ = nullptr;
  const strand* parent_ = nullptr;
  local_values locals_;
};

/// The strand whose frames this thread is running, if any.
[[nodiscard]] strand* running_strand() noexcept;

}  // namespace gyre::detail
