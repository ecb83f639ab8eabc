"""Measures a row in interleaved rounds, so that a slow spell of the machine falls on every contestant alike."""

from contextlib import ExitStack
from pathlib import Path

from .model import BenchError, Contestant, Result, Row


def measure(row: Row, contestants: list[Contestant], build: Path, rounds: int) -> list[Result]:
    """Returns a result for each of the row's metrics. A contestant that fails loses its figures; the rest go on."""
    roles = {contestant.name: contestant.role for contestant in contestants}
    samples: dict[str, list[list[float]]] = {}
    failures: dict[str, str] = {}

    with ExitStack() as entered:
        samplers = {}
        for contestant in contestants:
            if row.job in contestant.jobs:
                try:
                    samplers[contestant.name] = entered.enter_context(row.enter(contestant, build))
                except BenchError as error:
                    failures[contestant.name] = str(error)

        for _ in range(rounds):
            for name, sample in list(samplers.items()):
                try:
                    figures = sample()
                except BenchError as error:
                    failures[name] = str(error)
                    figures = None
                if figures is None:
                    del samplers[name]
                    samples.pop(name, None)
                else:
                    samples.setdefault(name, []).append(figures)

    def column(index: int) -> dict[str, list[float]]:
        return {name: [figures[index] for figures in taken] for name, taken in samples.items()}

    return [Result(row.name, metric, roles, column(i), failures) for i, metric in enumerate(row.metrics)]
