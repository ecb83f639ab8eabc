"""Judges samples against their goals."""

from .contestants import CONTESTANTS
from .model import Goal, Limit, Metric, Role, Row, Samples

ROLES = {contestant.name: contestant.role for contestant in CONTESTANTS}


class Result:
    """Each contestant's best figure for one metric of a row."""

    def __init__(self, metric: Metric, samples: Samples):
        self.metric = metric
        self.failures = samples.failures
        self._best_of = max if metric.higher_is_better else min
        if metric.quotient_of:
            over, under = (Result(part, samples).best for part in metric.quotient_of)
            self.best = {name: figure / under[name] for name, figure in over.items() if under.get(name)}
        else:
            self.best = {name: self._best_of(taken) for name, taken in samples.figures.get(metric.unit, {}).items()}

    def best_peer(self, role: Role = Role.PEER) -> str | None:
        return self._best_of((name for name in self.best if ROLES[name] is role), key=self.best.get, default=None)

    def ratio(self, subject: str, role: Role = Role.PEER) -> float | None:
        """How many times as good `subject` is as the best in `role`. One that failed might have been the best."""
        ours, theirs = self.best.get(subject), self.best.get(self.best_peer(role))
        if not ours or not theirs or self.metric.quotient_of or any(ROLES[name] is role for name in self.failures):
            return None
        return ours / theirs if self.metric.higher_is_better else theirs / ours

    def met(self, subject: str) -> bool | None:
        match self.metric.goal:
            case Limit(most) if subject in self.best:
                return self.best[subject] <= most
            case Goal(wanted, against_floor) if ratio := self.ratio(
                subject, Role.FLOOR if against_floor else Role.PEER
            ):
                return ratio >= wanted
        return None


def results_of(row: Row, samples: Samples) -> list[Result]:
    return [Result(metric, samples) for metric in row.metrics]
