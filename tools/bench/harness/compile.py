"""The time to compile a source file. A contestant's job gives the file and its options."""

import os
import resource
from contextlib import nullcontext
from pathlib import Path

from .model import Build, Contestant, Goal, Metric
from .process import Process


class Compile:
    job = "compile"
    most_rounds = 3

    def __init__(self, name: str, goal: Goal, kind: Build, about: str):
        self.name = name
        self.about = about
        self.metrics = [Metric("CPU s", goal)]
        self._kind = kind

    def enter(self, contestant: Contestant, build: Path):
        if contestant.build not in (None, self._kind):
            return nullcontext(lambda: None)
        command = [self._kind.compiler, "-std=c++20", "-O2", "-c", "-o", os.devnull, *contestant.jobs[self.job](build)]
        return nullcontext(lambda: [_cpu_seconds(command)])


def _cpu_seconds(command: list[str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with Process(command, environment={"CCACHE_DISABLE": "1"}) as compiler:
        compiler.wait_for_success()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
