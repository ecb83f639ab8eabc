"""What rows, contestants and results are."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Callable, Protocol


class BenchError(Exception):
    """A failure whose message is all that the user needs."""


class Role(Enum):
    SUBJECT = "subject"
    PEER = "peer"
    FLOOR = "floor"  # What the kernel alone costs: shown, but never the best peer.


@dataclass(frozen=True)
class Contestant:
    name: str
    role: Role
    # Builds or finds the program for a job ("executor", "echo") in the build folder, and returns its command.
    jobs: dict[str, Callable[[Path], list[str]]]
    # How many rounds of load its server needs before it runs at full speed.
    warm_up_rounds: int = 1


@dataclass(frozen=True)
class Goal:
    """Gyre is to be `ratio` times as fast as the best peer, or as the floor."""

    ratio: float
    against_floor: bool = False


@dataclass(frozen=True)
class Metric:
    unit: str
    goal: Goal | None
    higher_is_better: bool = False


# Measures once, and returns a figure for each of the row's metrics, or None if the contestant lacks the workload.
Sampler = Callable[[], list[float] | None]


class Row(Protocol):
    name: str
    about: str  # One line for the published table: what an operation is.
    job: str
    metrics: list[Metric]

    def enter(self, contestant: Contestant, build: Path) -> AbstractContextManager[Sampler]:
        """Makes the contestant ready to be sampled for as long as the context lasts."""


@dataclass(frozen=True)
class Section:
    """Rows that are published together."""

    title: str
    rows: list[Row]


@dataclass
class Result:
    """The samples of one metric of one row, by contestant."""

    row: str
    metric: Metric
    roles: dict[str, Role]
    samples: dict[str, list[float]] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)

    def best(self, name: str) -> float | None:
        return self._best_of(self.samples.get(name, []))

    def ratio(self, role: Role) -> float | None:
        """How many times as fast Gyre is as the best contestant in `role`. A failed one might have been the best."""
        ours, theirs = self._best_in(Role.SUBJECT), self._best_in(role)
        if not ours or not theirs or any(self.roles[name] is role for name in self.failures):
            return None
        return ours / theirs if self.metric.higher_is_better else theirs / ours

    def met(self) -> bool | None:
        goal = self.metric.goal
        if goal is None:
            return None
        ratio = self.ratio(Role.FLOOR if goal.against_floor else Role.PEER)
        return None if ratio is None else ratio >= goal.ratio

    def _best_in(self, role: Role) -> float | None:
        return self._best_of([self.best(name) for name in self.samples if self.roles[name] is role])

    def _best_of(self, figures: list[float]) -> float | None:
        return (max if self.metric.higher_is_better else min)(figures, default=None)
