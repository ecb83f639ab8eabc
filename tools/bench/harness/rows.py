"""Every row of the benchmark, with its goal. io_rows.py has those that do I/O.

A count is the total number of operations. A slow peer may be named with a smaller one, to keep the run short. In a
name, "local" means from the loop that the work is for, "remote" from another loop, and "thread" from a plain thread.
"""

from . import io_rows
from .compile import Compile
from .executor import Cost, CountSweep, Crowded, Executor, Sweep
from .model import Goal, Section
from .toolchains import CLANG, GCC

K = 1000
M = 1000 * K
LEVEL = Goal(1)

EXECUTOR = [
    Executor("hop", Goal(20), 100 * K, "One task switches between two loops", netty=6 * K, asio=6 * K, tokio=6 * K),
    Executor("hop-many", Goal(2), 4 * M, "One of 1000 tasks does", netty=4 * M, asio=400 * K, tokio=200 * K),
    Executor("yield", Goal(5), 10 * M, "One of 100 tasks yields", netty=3 * M, asio=2 * M, tokio=M),
    Executor("spawn-join", Goal(7), 2 * M, "Spawn a trivial task and await it", asio=300 * K, tokio=300 * K),
    Executor("execute", Goal(2), 3 * M, "A plain thread submits a callable", netty=3 * M, asio=300 * K, tokio=100 * K),
    Executor("timer-churn", Goal(4), M, "Arm one of a million timers 10 to 70 s out, then cancel it", netty=M),
    Executor("channel", Goal(2), 4 * M, "Pass a value on one loop, trying before awaiting", tokio=M),
    Executor("channel-across", Goal(2), 2 * M, "The same between two loops", asio=400 * K, tokio=400 * K),
]

SUBMITTING = [
    Executor("execute-local", LEVEL, M, "A task gives its loop a callable", netty=M, tokio=200 * K),
    Executor("execute-remote", LEVEL, M, "It gives one to another loop", netty=M, asio=200 * K, tokio=100 * K),
    Executor("execute-local-256", LEVEL, 200 * K, "`execute-local` with a capture of 256 bytes"),
    Executor("execute-local-4k", LEVEL, 40 * K, "The same with 4 KiB"),
    Executor("execute-256", LEVEL, 100 * K, "`execute` with a capture of 256 bytes"),
    Executor("execute-4k", LEVEL, 20 * K, "The same with 4 KiB"),
    Executor("schedule-local", LEVEL, 200 * K, "A task schedules a callable, up to 1 ms out", netty=200 * K),
    Executor("schedule-remote", LEVEL, 200 * K, "The same on another loop", netty=200 * K, asio=50 * K, tokio=50 * K),
    Executor("schedule", LEVEL, 500 * K, "The same from a plain thread", netty=500 * K, asio=50 * K, tokio=50 * K),
    Sweep("submit-local", "A task submits N callables, then awaits each result", {1: 200 * K, K: 200 * K}),
    Sweep("submit-remote", "The same to another loop", {1: K, K: 100 * K}),
    Executor("submit-remote-256", LEVEL, 100 * K, "`submit-remote` of 1000, with captures of 256 bytes"),
    Executor("submit-remote-4k", LEVEL, 20 * K, "The same with 4 KiB"),
    Executor("submit", LEVEL, 500 * K, "A plain thread submits one of 1000", netty=M, asio=100 * K, tokio=100 * K),
    Executor("submit-wait", LEVEL, 2 * K, "It submits one, and blocks for it", netty=2 * K),
    Sweep("spawn-remote", "A task spawns N on another loop, then awaits each", {1: K, K: 50 * K, 100 * K: 100 * K}),
    Sweep("spawn-thread", "A plain thread does", {1: K, K: 50 * K, 100 * K: 100 * K}),
    Sweep("promise-local", "A task makes and sets N promises, then awaits each", {1: 400 * K, K: 400 * K}),
    Sweep("promise-remote", "Another loop sets them", {1: K, K: 50 * K}),
    Sweep("promise-thread", "A loop sets them for a plain thread", {1: K, K: 50 * K}),
    Sweep("offload", "One of N tasks goes to the blocking pool and back", {1: K, 64: 20 * K, 10 * K: 20 * K}),
    Sweep("hosted", "The host gives a hosted loop N callables, then polls it", {1: 40 * K, K: M}),
    Executor("loop-run", LEVEL, 200, "Make a loop on this thread, run a task, and end it"),
    Executor("loop-thread", LEVEL, 200, "The same on a thread of its own"),
]

TASKS = [
    Sweep("spawn-local", "A task spawns N, then awaits each", {K: 100 * K, 100 * K: 100 * K, M: M}),
    Sweep("live-yield", "One of N tasks yields", {1: 200 * K, K: M, 100 * K: 500 * K, M: M}, unit="CPU ns"),
    Sweep("live-sleep", "One of N tasks sleeps for 1 ms", {1: 200, K: 20 * K, 100 * K: 200 * K, M: M}, unit="CPU ns"),
    Sweep("periodic", "One of N jobs runs each 1 ms", {K: 20 * K}, unit="CPU ns"),
    CountSweep("timers", "`timer-churn` with N timers", {100 * K: 100 * K, M: M}, workload="timer-churn"),
    Sweep("cancel", "Cancel a scope of N sleeping tasks", {K: 10 * K, 100 * K: 100 * K, M: M}),
    Sweep("shutdown", "Shut down a loop with N sleeping tasks", {K: 10 * K, 100 * K: 100 * K, M: M}),
    Sweep("frame-4k", "`spawn-local` of N tasks that yield with 4 KiB of locals", {1: 50 * K, K: 50 * K}),
    Sweep("frame-64k", "The same with 64 KiB", {1: 50 * K, K: 100 * K}),
    Sweep("nested", "A call in a chain of N tasks", {1: M, K: M}),
    Executor("generator", LEVEL, 2 * M, "Take a value from an `async_generator`"),
    Executor("spawn-throw", LEVEL, 10 * K, "Spawn a task that throws, and catch it; Tokio's returns an error"),
    Sweep("task-local", "Set a `task_local` around a task that reads it N times", {1: 400 * K, 100: 100 * K}),
]

COMPOSITION = [
    Executor("when-all", LEVEL, M, "Await two trivial tasks together", asio=100 * K),
    Sweep("when-all-range", "One of a range of N", {10: 100 * K, K: 100 * K, 100 * K: 100 * K}),
    Executor("fib", Goal(3), 2 * M, "A call of fib(30), each a task, joined by `when_all`", tbb=2 * M),
    Executor("skynet", Goal(2), M, "A task of a tree with ten children and a depth of 6", tbb=M),
    Executor("when-any", LEVEL, 200 * K, "A task that yields beats a sleep", asio=50 * K),
    Executor("when-any-task", LEVEL, 20 * K, "It beats a task that sleeps"),
    Executor("first-success", LEVEL, 200 * K, "`when-any` with `first_success`", asio=50 * K),
    Executor("timeout-ready", LEVEL, 200 * K, "`with_timeout` around a task that does not wait"),
    Sweep("timeout", "One of N tasks yields inside `with_timeout`", {1: 40 * K, K: 200 * K}, unit="CPU ns"),
    Sweep("timeout-expiring", "One of N tasks times out after 1 ms", {K: 20 * K}, unit="CPU ns"),
    Sweep("scope", "One of a scope's N children", {1: 100 * K, 100: 200 * K, 100 * K: 100 * K}),
    Sweep("scope-remote", "The same with children on another loop", {1: K, 100: 50 * K}),
    Sweep("task-group", "One of a `task_group`'s N tasks", {1: 100 * K, 100: 200 * K}),
    Executor("task-group-remote", LEVEL, 50 * K, "One of 100 on another loop"),
    Executor("shield", None, M, "`shield` around a trivial task"),
    Executor("finally", None, 500 * K, "`finally` with two trivial tasks"),
]

BETWEEN_TASKS = [
    Sweep("send-local", "Await `send` and `receive`, with a capacity of N", {1: 200 * K, 1024: M}),
    Sweep("send-remote", "The same between two loops", {1: 2 * K, 1024: 300 * K}),
    Sweep("send-thread", "The same from a plain thread", {1: 2 * K, 1024: 300 * K}),
    Sweep("producers-local", "One of N producers sends, with a capacity of 1024", {100: 400 * K, 10 * K: 400 * K}),
    Sweep("producers-remote", "The same from another loop", {100: 100 * K, 10 * K: 100 * K}),
    Sweep("mutex", "One of N tasks locks, yields if it has rivals, and unlocks", {1: M, 100: 200 * K}),
    Sweep("mutex-across", "The same on two loops", {2: 4 * K, 100: 20 * K}),
    Executor("semaphore", LEVEL, 400 * K, "One of 100 tasks takes one of 10 permits and yields"),
    Executor("semaphore-across", LEVEL, 40 * K, "The same on two loops"),
    Sweep("event-local", "An event wakes one of N tasks", {1: 200 * K, K: 400 * K}),
    Sweep("event-remote", "Another loop sets it", {1: K, K: 200 * K}),
    Sweep("event-thread", "A plain thread does", {1: K, K: 200 * K}),
]

COSTS = [
    Cost("sleeper-bytes", 400, "bytes", 1, "Resident memory for one of a million sleeping tasks", most_rounds=1),
    Cost("timer-lateness", 100, "median us", 21, "How late a sleep of 1 ms ends on an idle loop"),
    Cost("idle", 0, "wake-ups", 1000, "In a second, of two loops with a sleeping task each", most_rounds=1),
    Crowded(1, 1, 5 * K, "A task goes round 8 loops on one CPU, and computes for 2 us on each"),
    Crowded(4, 2, 10 * K, "4 tasks do, on two CPUs"),
    Crowded(64, 2, 30 * K, "64 tasks do"),
    Compile("compile-gcc", Goal(2), GCC, "Compile `samples/echo.cpp`, or Asio's echo server, with g++"),
    Compile("compile-clang", Goal(2), CLANG, "The same with clang"),
]

SECTIONS = [
    Section("Executor", EXECUTOR, with_shared_library=True),
    Section("Submitting", SUBMITTING, with_shared_library=True),
    Section("Tasks and timers", TASKS, with_shared_library=True),
    Section("Composition", COMPOSITION, with_shared_library=True),
    Section("Between tasks", BETWEEN_TASKS, with_shared_library=True),
    *io_rows.SECTIONS,
    Section("Costs", COSTS, with_shared_library=True),
]
ROWS = {row.name: row for section in SECTIONS for row in section.rows}

# What the chart shows, by each row's first metric.
HEADLINES = {
    "hop": "One task hops between loops",
    "hop-many": "1000 tasks hop between loops",
    "yield": "Yield",
    "spawn-join": "Spawn and join",
    "execute": "Submit from a plain thread",
    "timer-churn": "Arm and cancel a timer",
    "channel": "Channel, on one loop",
    "channel-across": "Channel, between loops",
    "echo-1": "TCP echo, 1 connection",
    "echo-1000": "TCP echo, 1000 connections",
    "http": "HTTP",
    "http-pipelined": "HTTP, pipelined",
    "kv-get": "Key-value GET",
    "kv-get-piped": "Key-value GET, pipelined",
}
