"""Rows that a contestant times by itself: `PROGRAM WORKLOAD COUNT [SIZE]` prints the figure."""

import os
from contextlib import nullcontext
from pathlib import Path

from .model import Contestant, Goal, Limit, Metric
from .process import Process

EXIT_NO_SUCH_WORKLOAD = 3

# Left alone, malloc hands back the memory that the warm-up touched, and the timed run pays for the page faults again.
# This gives every native contestant what the JVM has: a heap that stays.
KEEP_MEMORY_WARM = {
    "GLIBC_TUNABLES": f"glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold={4 << 30}:glibc.malloc.top_pad={64 << 20}"
}

# How much dearer an operation may get from 100,000 to a million. What is over 1 is the allowance for caches.
GROWTH = Limit(1.5)


class Executor:
    """Runs the workload that has the row's name. `count` is the operations, for all but those that are named."""

    job = "executor"
    launcher: list[str] = []  # Goes before the command.

    def __init__(self, name: str, goal: Goal | Limit | None, count: int, about: str, **count_by_contestant: int):
        self.name = name
        self.about = about
        self.metrics = [Metric("ns", goal)]
        self._count = count
        self._count_by_contestant = count_by_contestant

    def arguments(self, count: int) -> list[tuple]:
        """Returns a command line for each sampled metric."""
        return [(self.name, count)]

    def enter(self, contestant: Contestant, build: Path):
        if contestant.only_by_name and contestant.name not in self._count_by_contestant:
            return nullcontext(lambda: None)
        program = [*self.launcher, *contestant.jobs[self.job](build)]
        lines = self.arguments(self._count_by_contestant.get(contestant.name, self._count))
        return nullcontext(lambda: [_sample([*program, *map(str, line)]) for line in lines])


class Sweep(Executor):
    """Runs a workload at several sizes, which `about` calls N. Each size has its count, and is not to be behind a peer.

    The cost at a million is also compared with that at a tenth of it, where there are both.
    """

    def __init__(self, name: str, about: str, counts: dict[int, int], workload: str | None = None, unit: str = "ns"):
        super().__init__(name, None, 0, about)
        self._lines = [(workload or name, count, size) for size, count in counts.items()]
        by_size = {size: Metric(f"{unit}, N = {size:,}", Goal(1)) for size in counts}
        self.metrics = list(by_size.values())
        if {100_000, 1_000_000} <= by_size.keys():
            self.metrics.append(Metric("1M over 100k", GROWTH, quotient_of=(by_size[1_000_000], by_size[100_000])))

    def arguments(self, count: int) -> list[tuple]:
        return self._lines


class CountSweep(Sweep):
    """The same for a workload whose count is its size."""

    def arguments(self, count: int) -> list[tuple]:
        return [line[:2] for line in self._lines]


class Crowded(Executor):
    """Compares Gyre's default with `spin` off, when there are more loops than CPUs.

    A single task is best given one CPU. With two, its figure says only whether the kernel chose to use both.
    """

    def __init__(self, tasks: int, cpus: int, count: int, about: str):
        super().__init__(f"crowded-{tasks}", None, count, about)
        default, off = Metric("ns", Goal(1)), Metric("ns, spin off", None)
        self.metrics = [default, off, Metric("default over off", Limit(1.2), quotient_of=(default, off))]
        self.launcher = ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:cpus]))]
        self._tasks = tasks

    def arguments(self, count: int) -> list[tuple]:
        return [(workload, count, self._tasks) for workload in ("crowded", "crowded-no-spin")]


class Cost(Executor):
    """A workload whose figure has a unit of its own, and a limit."""

    def __init__(self, name: str, most: float, unit: str, count: int, about: str, most_rounds: int | None = None):
        super().__init__(name, None, count, about)
        self.metrics = [Metric(unit, Limit(most))]
        if most_rounds:
            self.most_rounds = most_rounds


def _sample(command: list[str]) -> float | None:
    with Process(command, environment=KEEP_MEMORY_WARM) as program:
        if program.wait() == EXIT_NO_SUCH_WORKLOAD:
            return None
        program.wait_for_success()
        line = program.read_line()
        try:
            return float(line)
        except ValueError:
            raise program.failure(f"printed {line!r} in place of a number") from None
