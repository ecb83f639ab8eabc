#pragma once

#include <gyre/detail/executor/executor.hpp>

#include <source_location>
#include <span>
#include <string>
#include <vector>

namespace gyre::detail {

/// What one strand was doing, copied so that any thread can read it.
struct task_record {
  const void* id;
  const void* parent;
  std::string loop;
  std::string name;
  std::source_location spawned_at;
  std::vector<std::source_location> awaits;  ///< Innermost first; a very long chain keeps only that end.
  bool awaits_cut;
  bool cancelled;
  std::string waiting_for;  ///< Empty if it is ready to run.
};

/// Records every strand that is on `loop`. For that loop's thread.
std::vector<task_record> record_tasks(executor& loop);

/// Lists the tasks with their children below them. Those that differ only in numbers are folded into one entry.
std::string format_tasks(std::span<const task_record> tasks);

}  // namespace gyre::detail
