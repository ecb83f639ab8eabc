"""The samples of a run, and what they were taken on, as a JSON file."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from .model import BenchError, Samples
from .results import ROLES


@dataclass
class Record:
    setup: dict[str, str] = field(default_factory=dict)  # The machine, and each contestant's version.
    caveats: list[str] = field(default_factory=list)  # Why it may not be published.
    rows: dict[str, Samples] = field(default_factory=dict)

    @staticmethod
    def load(path: Path) -> "Record":
        try:
            saved = json.loads(path.read_text())
            rows = {name: Samples(**samples) for name, samples in saved["rows"].items()}
            for samples in rows.values():
                for taken in samples.figures.values():
                    if not all(name in ROLES and min(figures) >= 0 for name, figures in taken.items()):
                        raise ValueError
            return Record(dict(saved["setup"]), list(saved["caveats"]), rows)
        except (ValueError, KeyError, TypeError, AttributeError):
            raise BenchError(f"{path} is not a file that --json wrote") from None

    def save(self, path: Path) -> None:
        """Gives each row a line, so that a change to one shows as such."""
        rows = ",\n".join(f"{json.dumps(name)}: {json.dumps(asdict(samples))}" for name, samples in self.rows.items())
        setup = json.dumps(self.setup, indent=0)
        path.write_text(f'{{"setup": {setup},\n"caveats": {json.dumps(self.caveats)},\n"rows": {{\n{rows}\n}}}}\n')
