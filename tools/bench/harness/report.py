"""Results as lines of a table and as JSON."""

import os
import platform
from dataclasses import asdict

from .model import Contestant, Result, Role


def heading(contestants: list[Contestant]) -> str:
    return _line("row", "unit", [contestant.name for contestant in contestants], "vs peer", "goal", "met")


def table_line(result: Result) -> str:
    figures = ["failed" if name in result.failures else _figure(result.best(name)) for name in result.roles]
    verdict = {True: "yes", False: "NO", None: "-"}[result.met()]
    goal = result.metric.goal
    if goal is None:
        wanted = "-"
    elif goal.against_floor:
        wanted = f"{_ratio(goal.ratio)} bare"
        if result.met() is not None:
            verdict += f" ({_ratio(result.ratio(Role.FLOOR))})"
    else:
        wanted = f"{goal.ratio:g}x"
    return _line(result.row, result.metric.unit, figures, _ratio(result.ratio(Role.PEER)), wanted, verdict)


def as_json(results: list[Result], rounds: int) -> dict:
    return {
        "machine": {"kernel": platform.release(), "arch": platform.machine(), "cpus": len(os.sched_getaffinity(0))},
        "rounds": rounds,
        "results": [
            {
                "row": result.row,
                **asdict(result.metric),
                "best": {name: result.best(name) for name in result.samples},
                "ratio_to_best_peer": result.ratio(Role.PEER),
                "ratio_to_floor": result.ratio(Role.FLOOR),
                "met": result.met(),
                "samples": result.samples,
                "failures": result.failures,
            }
            for result in results
        ],
    }


def _line(row: str, unit: str, figures: list[str], ratio: str, goal: str, verdict: str) -> str:
    return f"{row:<16}{unit:<11}{''.join(f'{figure:>10}' for figure in figures)}{ratio:>10}{goal:>12}  {verdict}"


def _figure(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.{2 if value < 10 else 1 if value < 100 else 0}f}"


def _ratio(value: float | None) -> str:
    return "-" if value is None else f"{_figure(value)}x"
