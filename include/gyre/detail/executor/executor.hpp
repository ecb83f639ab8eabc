// The queues of one loop. The ready queue belongs to the loop's thread, and other threads reach only the inbox.
//
// Trees of tasks run depth first, in place while the thread's stack has room. When it has none, or the running work has
// used up its budget, the stack *unwinds*: the innermost strand and then each combinator with children yet to start
// defers itself. Deferred work is a stack that runs before anything else. Once the budget has gone, it joins the ready
// queue as one piece, and a new *slice* begins. Siblings wait for any number of slices, with two exceptions: a child
// that keeps coming back to the same strand may never end, and in a race the others may be what is to end it.
//
// Executors are recycled and never freed. A thread that holds a stale pointer can therefore always post to it: the
// post fails, or reaches a later loop, which finds that the message is not about anything of its own.
#pragma once

#include <gyre/base/clock.hpp>
#include <gyre/detail/base/counter.hpp>
#include <gyre/detail/base/thread_context.hpp>
#include <gyre/detail/executor/work.hpp>
#include <gyre/executor/loop_state.hpp>

#include <atomic>
#include <cstdint>
#include <memory>
#include <source_location>
#include <string>

namespace gyre::detail {

class admission;
class executor_host;
class inbox;
struct message;

/// How work is handed over.
struct submit_options {
  /// A sleeping loop is woken only if it would otherwise sleep past this.
  instant due = instant::min();
  /// Whether the work counts towards `max_pending_tasks`.
  bool counted = true;
};

inline constexpr submit_options prompt{};
inline constexpr submit_options lazy{.due = never};
inline constexpr submit_options uncounted{.counted = false};

/// The start of a combinator's later children, as deferred work. All of these have one `run`, which tells them from
/// other work.
struct later_siblings : work {
  later_siblings(runner start, bool in_a_race) noexcept : work(start), are_rivals(in_a_race) {}

  unsigned deferred_at = 0;
  bool are_rivals;
  bool are_overdue = false;  ///< They have given up waiting for an earlier child, and do not wait for each other.
};

/// A callable small enough to travel inside the inbox: its bytes, in words, and the function that calls them.
using word = std::uintptr_t;
using packed_function = void (*)(void* bytes);

class executor {
 public:
  /// What an executor needs to know of its loop's options.
  struct settings {
    std::string name;
    std::size_t max_pending;
    bool wait_when_full;
  };

  executor();
  executor(executor&&) = delete;
  ~executor();

  /// Puts one that is new or has terminated in the state `not_started`. `self` owns it.
  void reset(const std::shared_ptr<executor>& self, executor_host& host, settings chosen) noexcept;

  /// The executor whose work this thread is running, if any.
  GYRE_USES_THREAD_LOCAL static executor* current() noexcept { return this_thread.loop; }

  // For any thread.

  /// Work from this loop's own tasks joins the ready queue. All other goes through the inbox, a host's too.
  [[nodiscard]] bool is_current() const noexcept { return current() == this; }

  /// Queues new work, starting the loop if need be. `frame` is memory that the work will touch.
  /// Throws: `rejected_execution`, or why the loop could not start. The work is then not queued.
  void submit(work& item, submit_options how = prompt, const void* frame = nullptr);
  void submit(packed_function function, std::source_location site, word first, word second, word third);

  /// The usual cases of `submit`, in which nothing can fail. False says only that `submit` has to be tried.
  /// It is defined in runtime/executor/hand_over.hpp.
  [[nodiscard]] inline bool try_submit(work& item, const void* frame) noexcept;

  /// Queues a continuation, which is never refused. The caller knows that a strand is live here, waiting for it.
  void post(work& item, const void* frame = nullptr) noexcept;

  /// Asks the loop to call `function` with a pointer to `subject`'s address. False if the loop is not running.
  bool notify(packed_function function, void* subject) noexcept;

  /// Makes the loop take another turn.
  void poke() noexcept;

  [[nodiscard]] loop_state state() const noexcept;

  /// Moves the state forward to `next`. False if it is there already, or past it.
  bool advance(loop_state next) noexcept;

  /// Whether this is the loop's thread. For a hosted loop that holds between polls too.
  [[nodiscard]] bool owned_by_this_thread() const noexcept;

  [[nodiscard]] const std::string& name() const noexcept { return name_; }
  [[nodiscard]] executor_host& host() const noexcept { return *host_; }
  [[nodiscard]] inbox& get_inbox() const noexcept { return *inbox_; }
  [[nodiscard]] std::weak_ptr<executor> weak_from_this() const noexcept { return self_; }

  [[nodiscard]] std::uint64_t tasks_run() const noexcept { return popped_.get() + tasks_run_.get(); }
  [[nodiscard]] std::uint64_t tasks_ready() const noexcept {
    const std::uint64_t popped = popped_.get();
    const std::uint64_t pushed = pushed_.get();
    return pushed > popped ? pushed - popped : 0;
  }
  [[nodiscard]] std::uint64_t refusals() const noexcept;

  /// Where the running work was spawned or submitted.
  [[nodiscard]] std::source_location running_site() const noexcept { return site_.load(std::memory_order_relaxed); }

  /// The name of the running task, or null. Read it only while holding `task_names_lock()`.
  [[nodiscard]] const char* running_name() const noexcept { return task_name_.load(std::memory_order_relaxed); }

  // For the loop's thread.

  void push(work& item) noexcept {
    ready_.push(item);
    pushed_.add();
  }

  /// Moves the inbox's messages to the ready queue, so that new work can be pushed behind all that was sent before it.
  void take_in_messages();

  /// Runs up to `most` pieces of work, and returns how many there were. `dispatch` runs one that was ready.
  template <class Dispatch>
  std::size_t run(std::size_t most, Dispatch dispatch) noexcept;

  /// Runs work that was kept outside the queues.
  void run_now(work& item) noexcept {
    tasks_run_.add();
    budget_ = ready_waits_per_run;
    item.run(item);
    if (deferred_ != nullptr) run_deferred();
  }

  /// Has `item` run once the current work has returned: after what that has deferred so far, and before all else.
  void defer(work& item) noexcept {
    item.queued_next = std::exchange(*defer_at_, &item);
    defer_at_ = &item.queued_next;
  }
  [[nodiscard]] bool is_unwinding() const noexcept { return defer_at_ != &deferred_; }

  /// The same for the start of a combinator's later children.
  void defer_siblings(later_siblings& item) noexcept {
    start_of_siblings_ = item.run;
    item.deferred_at = age_;
    defer(item);
  }

  /// Moves what the current work has deferred to the ready queue, so that those further out go on without it.
  void queue_unwound() noexcept;
  [[nodiscard]] std::uint16_t slice() const noexcept { return slice_; }
  static constexpr unsigned slices_before_siblings = 64;

  /// Charges the running work for a wait that was ready. False once it has had its share, and has to yield.
  bool spend_budget() noexcept { return --budget_ > 0; }
  [[nodiscard]] bool has_budget() const noexcept { return budget_ > 1; }

  /// Records what is about to run, for those who watch the loop from outside.
  [[gnu::always_inline]] void announce(std::source_location site, const char* task_name = nullptr) noexcept {
    site_.store(site, std::memory_order_relaxed);
    task_name_.store(task_name, std::memory_order_relaxed);
  }

  [[nodiscard]] bool has_work() const noexcept;

 private:
  static constexpr int ready_waits_per_run = 256;

  void run_deferred() noexcept;
  void queue_as_one(work& first) noexcept;
  void queue_overdue_rivals() noexcept;
  [[nodiscard]] later_siblings* as_siblings(work* item) const noexcept;

  // A `Run` lives for as long as each piece of work runs.
  template <class Run, class Dispatch>
  std::size_t run_rounds(std::size_t most, Dispatch dispatch) noexcept;
  template <class Run>
  std::size_t run_messages(std::size_t most) noexcept;

  void submit_slowly(const message& sent, submit_options how);
  void deliver(const message& sent, instant due);
  bool send_without_fail(const message& sent) noexcept;

  // Fixed while the loop lives, and read by every sender.
  std::unique_ptr<inbox> inbox_;
  std::unique_ptr<admission> admission_;
  executor_host* host_ = nullptr;
  bool bounded_ = false;
  std::string name_;
  std::weak_ptr<executor> self_;

  // Written all the time by the loop, so kept off the senders' cache lines.
  alignas(128) work_queue ready_;
  counter pushed_;
  counter popped_;
  counter tasks_run_;  ///< Other than from the ready queue.
  std::size_t left_of_round_ = 0;
  bool has_submitted_ = false;  ///< New work has been pushed since the round began.
  std::atomic<std::source_location> site_{std::source_location()};
  std::atomic<const char*> task_name_{nullptr};

  work* deferred_ = nullptr;
  work** defer_at_ = &deferred_;
  work::runner start_of_siblings_ = nullptr;
  unsigned age_ = 0;  ///< In slices, of the deferred work.
  std::uint16_t slice_ = 1;
  int budget_ = 0;
};

}  // namespace gyre::detail
