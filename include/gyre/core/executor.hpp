// The queues of one loop, and its registry of live strands.
//
// The ready queue and the registry belong to the loop's thread. Other threads reach only the inbox.
//
// Executors are recycled and never freed. A thread that holds a stale pointer can therefore always post to it: the
// post fails, or reaches a later loop, which finds that the message is not about anything of its own.
#pragma once

#include <gyre/core/clock.hpp>
#include <gyre/core/counter.hpp>
#include <gyre/core/list.hpp>
#include <gyre/core/loop_state.hpp>
#include <gyre/core/thread_context.hpp>
#include <gyre/core/work.hpp>

#include <atomic>
#include <cstdint>
#include <memory>
#include <source_location>
#include <string>

namespace gyre::detail {

class admission;
class executor_host;
class inbox;
class strand;
struct absence;
struct message;

/// On what terms work is handed over.
struct terms {
  /// A sleeping loop is woken only if it would otherwise sleep past this.
  instant due = instant::min();
  /// Whether the work counts towards `max_pending_tasks`.
  bool counted = true;
};

inline constexpr terms prompt{};
inline constexpr terms lazy{.due = never};
inline constexpr terms uncounted{.counted = false};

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

  /// An executor in the state `not_started`. It is recycled when the last pointer to it goes.
  static std::shared_ptr<executor> acquire(executor_host& host, settings chosen);

  /// The executor whose work this thread is running, if any.
  GYRE_USES_THREAD_LOCAL static executor* current() noexcept { return this_thread.loop; }

  // For any thread.

  /// Queues new work, starting the loop if need be. `frame` is memory that the work will touch.
  /// Throws: `rejected_execution`, or why the loop could not start. The work is then not queued.
  void submit(work& item, terms how = prompt, const void* frame = nullptr);
  void submit(packed_function function, std::source_location site, word first, word second, word third);

  /// The usual cases of `submit`, in which nothing can fail. False says only that `submit` has to be tried.
  /// It is defined in runtime/core/hand_over.hpp.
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
  [[nodiscard]] inbox& mailbox() const noexcept { return *inbox_; }
  [[nodiscard]] std::weak_ptr<executor> weak_from_this() const noexcept { return self_; }

  [[nodiscard]] std::uint64_t tasks_run() const noexcept { return popped_.get() + tasks_run_.get(); }
  [[nodiscard]] std::uint64_t tasks_live() const noexcept { return resident_count_.get(); }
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

  /// Runs up to `most` pieces of work, and returns how many there were.
  std::size_t run(std::size_t most) noexcept;

  /// Runs work that was kept outside the queues.
  void run_now(work& item) noexcept {
    begin_work();
    item.run(item);
  }

  /// Records what is about to run, for those who watch the loop from outside.
  [[gnu::always_inline]] void announce(std::source_location site, const char* task_name = nullptr) noexcept {
    site_.store(site, std::memory_order_relaxed);
    task_name_.store(task_name, std::memory_order_relaxed);
  }

  [[nodiscard]] bool has_work() const noexcept;
  [[nodiscard]] bool has_live_strands() const noexcept { return !residents_.empty() || !absences_.empty(); }

  /// Cancels every strand that is live here, and from now on every one that begins or arrives.
  void cancel_live_strands() noexcept;

  [[nodiscard]] list<strand>& residents() noexcept { return residents_; }
  [[nodiscard]] list<absence>& absences() noexcept { return absences_; }
  [[nodiscard]] strand* running_strand() const noexcept { return running_; }

  /// Whether there is room on the stack to start or cancel a child strand in place, rather than through the queue.
  [[nodiscard]] bool may_nest() const noexcept { return nesting_ < max_nesting; }

 private:
  friend class strand;

  static constexpr unsigned max_nesting = 16;
  static constexpr unsigned max_calls_in_place = 8;
  static constexpr int ready_waits_per_run = 256;

  explicit executor(std::size_t index);
  ~executor();

  static void recycle(executor* used) noexcept;

  void begin_work() noexcept {
    tasks_run_.add();
    running_ = nullptr;
    budget_ = ready_waits_per_run;
  }
  inline void dispatch(work& item) noexcept;

  // A `Run` lives for as long as each piece of work runs.
  template <class Run>
  std::size_t run_rounds(std::size_t most) noexcept;
  template <class Run>
  std::size_t run_messages(std::size_t most) noexcept;
  template <class Run>
  void run_ready(std::size_t count) noexcept;
  template <class Run>
  std::size_t run_until_news(std::size_t most) noexcept;
  template <class Run>
  std::size_t run_part(std::size_t& quota, std::size_t most) noexcept;
  void begin_round() noexcept;
  inline void push_in_order(work& item) noexcept;

  void submit_slowly(const message& letter, terms how);
  void post_slowly(work& item, const void* frame) noexcept;
  void deliver(const message& letter, instant due);
  bool send_without_fail(const message& letter) noexcept;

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
  std::uint64_t pushed_before_news_ = 0;  ///< So many were pushed before anything that is in the inbox now was sent.
  counter tasks_run_;                     ///< Other than from the ready queue.
  std::size_t older_quota_ = 0;           ///< What is left of each of the round's three parts.
  std::size_t inbox_quota_ = 0;
  std::size_t ready_quota_ = 0;
  std::atomic<std::source_location> site_{std::source_location()};
  std::atomic<const char*> task_name_{nullptr};

  strand* running_ = nullptr;
  bool go_on_ = false;  ///< The running strand has moved to another frame, which is to be resumed at once.
  bool stopping_ = false;
  int budget_ = 0;  ///< How many more ready waits the running work may pass before it has to yield.
  unsigned nesting_ = 0;
  unsigned calls_in_place_ = 0;

  list<strand> residents_;  ///< The strands that are on this loop.
  list<absence> absences_;  ///< The strands that left it and must return.
  counter resident_count_;
};

}  // namespace gyre::detail
