"""Rows that put a server on one CPU and its load on another. A new protocol only has to say how to apply load."""

import os
import re
import time
from abc import ABC, abstractmethod
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from .model import BenchError, Contestant, Goal, Metric, Role
from .process import Process

ROUND_SECONDS = 0.3
WARM_UP_SECONDS = 0.4


class CpuMeter:
    """Finds the share of a CPU that a process uses during a `with` block."""

    def __init__(self, process: Process):
        self._process = process
        self.share = 0.0

    def __enter__(self):
        self._before = self._process.cpu_seconds_by_thread()
        self._start = time.monotonic()

    def __exit__(self, *_):
        after = self._process.cpu_seconds_by_thread()
        used = sum(seconds - self._before.get(thread, 0) for thread, seconds in after.items())
        self.share = used / (time.monotonic() - self._start)


@dataclass(frozen=True)
class Variant:
    """A departure from Gyre's defaults, and the contestants beside it: all, unless they are named."""

    arguments: tuple[str, ...] = ()
    environment: dict[str, str] = field(default_factory=dict)
    others: tuple[str, ...] | None = None

    def admits(self, contestant: Contestant) -> bool:
        return self.others is None or contestant.role is Role.SUBJECT or contestant.name in self.others


@dataclass(frozen=True)
class Server:
    """A contestant that is listening, and what it takes to load it."""

    process: Process
    port: int
    role: Role
    build: Path
    load_cpu: int


class ServerRow(ABC):
    job: str
    metrics: list[Metric]

    def __init__(self, name: str, about: str, variant: Variant = Variant()):
        self.name = name
        self.about = about
        self._variant = variant

    @abstractmethod
    def sample(self, server: Server) -> list[float]:
        """Returns a figure for each metric."""

    def warm_up(self, server: Server) -> None:
        """Is called once for each of the contestant's warm-up rounds."""

    def floor_arguments(self) -> list[str]:
        """What the floor needs to know to answer this row's load."""
        return []

    @contextmanager
    def enter(self, contestant: Contestant, build: Path):
        """Keeps one server for all rounds, so that it warms up once. It sleeps while the others are measured."""
        if not self._variant.admits(contestant):
            yield lambda: None
            return
        with self._start(contestant, build) as server:

            def watched(load):
                try:
                    return load(server)
                finally:
                    server.process.check_running()  # A dead server explains more than the load's complaint about it.

            # In several loads, so that a JIT compiler also sees connections come and go.
            for _ in range(contestant.warm_up_rounds):
                watched(self.warm_up)
            yield lambda: watched(self.sample)

    @contextmanager
    def _start(self, contestant: Contestant, build: Path):
        server_cpu, load_cpu = _two_cpus()
        more = {Role.SUBJECT: self._variant.arguments, Role.FLOOR: self.floor_arguments()}.get(contestant.role, ())
        command = [*contestant.jobs[self.job](build), *more]
        with Process(command, cpu=server_cpu, environment=self._variant.environment) as process:
            yield Server(process, _read_port(process), contestant.role, build, load_cpu)


class ThroughputRow(ServerRow):
    """The load follows each reply with the next request."""

    def __init__(
        self,
        name: str,
        about: str,
        rate_goal: Goal | None = None,
        cpu_goal: Goal | None = None,
        variant: Variant = Variant(),
    ):
        super().__init__(name, about, variant)
        self.metrics = [Metric("req/s", rate_goal, higher_is_better=True), Metric("CPU us/req", cpu_goal)]

    @abstractmethod
    def apply_load(self, server: Server, seconds: float, meter: CpuMeter) -> float:
        """Loads the server, inside `with meter` while the load is steady. Returns requests a second."""

    def warm_up(self, server: Server) -> None:
        self.apply_load(server, WARM_UP_SECONDS, CpuMeter(server.process))

    def sample(self, server: Server) -> list[float]:
        meter = CpuMeter(server.process)
        rate = self.apply_load(server, ROUND_SECONDS, meter)
        if rate == 0:
            raise server.process.failure(f"answered no request in {ROUND_SECONDS} s")
        return [rate, meter.share / rate * 1e6]


def _two_cpus() -> tuple[int, int]:
    """Takes the two middle CPUs, which are separate cores under both common ways of numbering hardware threads."""
    cpus = sorted(os.sched_getaffinity(0))
    if len(cpus) < 2:
        raise BenchError("server rows need two CPUs, and only one is usable")
    middle = len(cpus) // 2
    return cpus[middle - 1], cpus[middle]


def _read_port(server: Process) -> int:
    line = server.read_line()
    if match := re.fullmatch(r"listening on 127\.0\.0\.1:(\d+)", line):
        return int(match[1])
    raise server.failure(f"printed {line!r} in place of 'listening on 127.0.0.1:PORT'")
