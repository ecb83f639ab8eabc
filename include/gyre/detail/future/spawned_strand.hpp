#pragma once

#include <gyre/detail/future/future_state.hpp>
#include <gyre/detail/task/basic_wait.hpp>
#include <gyre/detail/task/strand.hpp>

namespace gyre::detail {

/// A strand that runs by itself, on the heap, and is its own future's state.
class spawned_strand : public future_state, public strand {
 public:
  using future_state::cancel;
  using future_state::site;

  /// Makes this strand, which has not begun, a child of the one that `who` waits on.
  void become_child(waiter who) noexcept;

  /// Begins on the current stack if there is room, and otherwise next. Unlike one that is submitted, it then runs to
  /// its first wait even if it is already cancelled.
  void begin_here() noexcept;

  /// Has the task's value destroyed with its frame, because nobody will take it.
  void discard_value() noexcept { keeps_value_ = false; }

  /// Whether its scope goes on as usual when something else cancels this strand.
  [[nodiscard]] virtual bool is_expendable() const noexcept { return false; }

 protected:
  spawned_strand(executor& origin, std::source_location site) noexcept
      : future_state(&origin, site), strand(origin, site, &begin) {}

  [[nodiscard]] bool keeps_value() const noexcept { return keeps_value_; }

  /// Gives the strand its first frame, if it was made without one. May run users' code, and throw.
  virtual void open() {}

  /// Destroys all that the user gave, after taking the result from the first frame if that has run.
  virtual void close(bool has_run) noexcept = 0;

 private:
  static void begin(work& self) noexcept;
  bool open_or_end(executor& here, bool wanted) noexcept;
  void end(executor& here) noexcept final { conclude(here, true); }
  void conclude(executor& here, bool has_run) noexcept;

  void on_cancel() noexcept final { strand::cancel(); }
  void hold() noexcept final { retain(); }
  void let_go() noexcept final { release(); }
};

}  // namespace gyre::detail
