"""Results as lines for a terminal, and the spelling of figures."""

from .model import Contestant, Goal, Limit, Role, Row
from .results import Result


def heading(contestants: list[Contestant]) -> str:
    return _line("row", "unit", [contestant.title for contestant in contestants], "ratio", "goal", "missed by")


def table_line(row: Row, result: Result, contestants: list[Contestant]) -> str:
    figures = ["failed" if each.name in result.failures else figure(result.best.get(each.name)) for each in contestants]
    subjects = [each for each in contestants if each.role is Role.SUBJECT and each.name in result.best]
    ratios = " ".join(standing(result, each.name) for each in subjects)
    missed = ", ".join(each.title for each in subjects if result.met(each.name) is False)
    return _line(row.name, result.metric.unit, figures, ratios, goal(result.metric.goal), missed)


def figure(value: float | None) -> str:
    return "" if value is None else f"{value:,.{2 if 0 < value < 10 else 1 if 10 <= value < 100 else 0}f}"


def ratio(value: float | None) -> str:
    return "" if value is None else f"{value:,.{3 if value < 0.1 else 2 if value < 3 else 1 if value < 20 else 0}f}x"


def standing(result: Result, subject: str) -> str:
    """The ratio to the best peer, or the cost over the floor's where that is the goal."""
    if isinstance(result.metric.goal, Goal) and result.metric.goal.against_floor:
        to_floor = result.ratio(subject, Role.FLOOR)
        return "" if to_floor is None else f"{1 / to_floor - 1:+.1%}"
    return ratio(result.ratio(subject))


def goal(wanted: Goal | Limit | None) -> str:
    match wanted:
        case Limit(most):
            return f"≤ {most:g}"
        case Goal(times, against_floor=True):
            return f"bare {1 / times - 1:+.0%}"
        case Goal(times):
            return f"{times:g}x"
    return ""


def _line(row: str, unit: str, figures: list[str], ratios: str, wanted: str, missed: str) -> str:
    return f"{row:<18}{unit:<22}{''.join(f'{each:>10}' for each in figures)}{ratios:>22}{wanted:>11}  {missed}".rstrip()
