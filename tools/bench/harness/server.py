"""Rows that put a server on one CPU and its load on another. A new protocol only has to say how to apply load."""

import os
import re
import time
from abc import ABC, abstractmethod
from contextlib import contextmanager
from pathlib import Path

from .model import BenchError, Contestant, Goal, Metric
from .process import Process

ROUND_SECONDS = 0.7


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


class ServerRow(ABC):
    job: str

    def __init__(self, name: str, rate_goal: Goal | None = None, cpu_goal: Goal | None = None):
        self.name = name
        self.metrics = [Metric("req/s", rate_goal, higher_is_better=True), Metric("CPU us/req", cpu_goal)]

    @abstractmethod
    def apply_load(self, build: Path, port: int, cpu: int, seconds: float, meter: CpuMeter) -> float:
        """Loads the server from `cpu`, inside `with meter` while the load is steady. Returns requests a second."""

    @contextmanager
    def enter(self, contestant: Contestant, build: Path):
        """Keeps one server for all rounds, so that it warms up once. It sleeps while the others are measured."""
        server_cpu, load_cpu = _two_cpus()
        with Process(contestant.jobs[self.job](build), cpu=server_cpu) as server:
            port = _read_port(server)

            def sample() -> list[float]:
                meter = CpuMeter(server)
                try:
                    rate = self.apply_load(build, port, load_cpu, ROUND_SECONDS, meter)
                finally:
                    server.check_running()  # A dead server explains more than the load's complaint about it.
                if rate == 0:
                    raise server.failure(f"answered no request in {ROUND_SECONDS} s")
                return [rate, meter.share / rate * 1e6]

            # In several loads, so that a JIT compiler also sees connections come and go.
            for _ in range(contestant.warm_up_rounds):
                sample()
            yield sample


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
