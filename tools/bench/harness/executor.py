"""Rows that a contestant times by itself: `PROGRAM WORKLOAD COUNT` prints nanoseconds an operation."""

from contextlib import nullcontext
from pathlib import Path

from .model import Contestant, Goal, Metric
from .process import Process

EXIT_NO_SUCH_WORKLOAD = 3

# Left alone, malloc hands back the memory that the warm-up touched, and the timed run pays for the page faults again.
# This gives every native contestant what the JVM has: a heap that stays.
KEEP_MEMORY_WARM = {
    "GLIBC_TUNABLES": f"glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold={4 << 30}:glibc.malloc.top_pad={64 << 20}"
}


class Executor:
    job = "executor"

    def __init__(self, name: str, goal: Goal | None, count: int, about: str = "", **count_by_contestant: int):
        self.name = name
        self.about = about
        self.metrics = [Metric("ns/op", goal)]
        self._count = count
        self._count_by_contestant = count_by_contestant

    def enter(self, contestant: Contestant, build: Path):
        count = self._count_by_contestant.get(contestant.name, self._count)
        command = [*contestant.jobs[self.job](build), self.name, str(count)]
        return nullcontext(lambda: _sample(command))


def _sample(command: list[str]) -> list[float] | None:
    with Process(command, environment=KEEP_MEMORY_WARM) as program:
        if program.wait() == EXIT_NO_SUCH_WORKLOAD:
            return None
        program.wait_for_success()
        line = program.read_line()
        try:
            return [float(line)]
        except ValueError:
            raise program.failure(f"printed {line!r} in place of a number") from None
