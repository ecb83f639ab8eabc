"""Measures a row in interleaved rounds, so that a slow spell of the machine falls on every contestant alike."""

from contextlib import ExitStack
from pathlib import Path

from .model import BenchError, Contestant, Row, Samples


def measure(row: Row, contestants: list[Contestant], build: Path, rounds: int) -> Samples:
    """A contestant that fails loses its figures; the rest go on."""
    samples = Samples({metric.unit: {} for metric in row.metrics if not metric.quotient_of})

    with ExitStack() as entered:
        samplers = {}
        for contestant in contestants:
            try:
                samplers[contestant.name] = entered.enter_context(row.enter(contestant, build))
            except BenchError as error:
                samples.failures[contestant.name] = str(error)

        for _ in range(min(rounds, getattr(row, "most_rounds", rounds))):
            for name, sample in list(samplers.items()):
                try:
                    figures = sample()
                except BenchError as error:
                    samples.failures[name] = str(error)
                    figures = None
                if figures is None:
                    del samplers[name]
                    for taken in samples.figures.values():
                        taken.pop(name, None)
                    continue
                for taken, figure in zip(samples.figures.values(), figures, strict=True):
                    if figure is not None:
                        taken.setdefault(name, []).append(float(f"{figure:.5g}"))
    return samples
