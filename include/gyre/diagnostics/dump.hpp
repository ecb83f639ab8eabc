#pragma once

#include <csignal>
#include <string>

namespace gyre {

/// Lists every live task of every loop: its name, its place of spawn, what it waits for, its chain of awaits, and its
/// children. Tasks that are alike are folded into one entry with a count.
///
/// Any thread may call it, and is blocked while the loops answer, each between two tasks. For a loop that does not
/// answer within 200 ms, the text names the task that is holding it.
[[nodiscard]] std::string dump_tasks();

/// From now on, `signal` sends `dump_tasks()` to the log. A thread of its own does that, so it works when all loops are
/// stuck. Throws: `std::invalid_argument` for a signal that cannot be caught; `std::system_error`.
void dump_tasks_on_signal(int signal = SIGUSR1);

}  // namespace gyre
