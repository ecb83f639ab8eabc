"""Every row of the benchmark, with its goal.

`count` is the total number of operations. Gyre's is `count`, and so is a peer's unless it is named beside it: a slow
peer gets fewer, to keep the run short.
"""

from . import io_rows
from .executor import Executor
from .model import Goal, Section

EXECUTOR = [
    # One task switches back and forth between two loops. An operation is one switch.
    Executor("hop", Goal(20), count=300_000, netty=6_000, asio=6_000, tokio=6_000),
    # 1000 tasks do.
    Executor("hop-many", Goal(2), count=10_000_000, netty=4_000_000, asio=1_000_000, tokio=400_000),
    # 100 tasks yield on one loop.
    Executor("yield", Goal(5), count=20_000_000, netty=3_000_000, asio=2_000_000, tokio=3_000_000),
    # A task spawns a trivial task on its own loop and awaits it.
    Executor("spawn-join", Goal(7), count=4_000_000, asio=600_000, tokio=600_000),
    # A plain thread submits small callables. Timed until the last has run.
    Executor("execute", Goal(2), count=3_000_000, asio=1_000_000, tokio=400_000),
    # On the loop, arm timers and then cancel them all. Timer i is 10000 + i * 7919 % 60000 ms out.
    Executor("timer-churn", Goal(4), count=1_000_000),
    # One producer sends 64-bit values to one consumer through a channel of capacity 1024, on one loop and on two.
    Executor("channel", Goal(2), count=4_000_000),
    Executor("channel-across", Goal(2), count=4_000_000, asio=1_000_000, tokio=1_000_000),
    # 100 tasks on one loop lock, yield while holding the lock, and unlock.
    Executor("mutex", None, count=1_000_000),
    # A task awaits two trivial children together. An operation is one pair.
    Executor("when-all", None, count=3_000_000, asio=200_000),
    # A task spawns 100 trivial children and waits for them all. An operation is one child.
    Executor("scope", None, count=2_000_000, asio=600_000, tokio=600_000),
    # A plain thread schedules callables, number i with a delay of i % 1000 us. Timed until all have run.
    Executor("schedule", Goal(1), count=500_000),
    # A plain thread submits 1000 callables that return a value, and then gets each result.
    Executor("submit", Goal(1), count=1_000_000),
    # A plain thread submits one callable and blocks for its result.
    Executor("submit-wait", Goal(1), count=5_000),
    # A task runs a trivial callable on a blocking pool and goes on on its loop.
    Executor("offload", Goal(1), count=5_000),
]

SECTIONS = [Section("Executor", EXECUTOR), *io_rows.SECTIONS]
ROWS = [row for section in SECTIONS for row in section.rows]
