"""What rows, contestants and results are."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Callable, Protocol


class BenchError(Exception):
    """A failure whose message is all that the user needs."""


class Role(Enum):
    SUBJECT = "subject"  # A build of Gyre. Each is judged by itself.
    PEER = "peer"
    FLOOR = "floor"  # What the kernel alone costs: shown, but never the best peer.


@dataclass(frozen=True)
class Build:
    """A way of compiling the tree. Its folder's name is that of the main build folder and `suffix`."""

    suffix: str
    c_compiler: str
    compiler: str
    shared: bool = False


@dataclass(frozen=True)
class Contestant:
    name: str
    title: str
    role: Role
    # Builds or finds the program for a job ("executor", "echo") in the build folder, and returns its command.
    jobs: dict[str, Callable[[Path], list[str]]]
    # Says what it is, with its version, once its programs have been built.
    version: Callable[[Path], str]
    # How many rounds of load its server needs before it runs at full speed.
    warm_up_rounds: int = 1
    # It is slow to start, so it runs only the workloads whose rows give it a count.
    only_by_name: bool = False
    build: Build | None = None


@dataclass(frozen=True)
class Goal:
    """Gyre is to be `ratio` times as fast as the best peer, or as the floor."""

    ratio: float
    against_floor: bool = False


@dataclass(frozen=True)
class Limit:
    """Gyre's own figure is to be no more than this."""

    most: float


@dataclass(frozen=True)
class Metric:
    unit: str  # No two of a row's metrics have the same.
    goal: Goal | Limit | None
    higher_is_better: bool = False
    # Set if it is not sampled, but is the best figure of one of the row's metrics over that of another.
    quotient_of: tuple["Metric", "Metric"] | None = None


# Measures once, and returns a figure for each of the row's sampled metrics. None, for one of them or for them all,
# means that the contestant lacks the workload.
Sampler = Callable[[], list[float | None] | None]


class Row(Protocol):
    """A row whose figure hardly varies may also have `most_rounds`."""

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
    with_shared_library: bool = False

    def admits(self, contestant: Contestant) -> bool:
        return self.with_shared_library or not (contestant.build and contestant.build.shared)


@dataclass
class Samples:
    """What measuring a row gave."""

    figures: dict[str, dict[str, list[float]]] = field(default_factory=dict)  # By unit, and then by contestant.
    failures: dict[str, str] = field(default_factory=dict)
