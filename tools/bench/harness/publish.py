"""Rewrites the tables of the page of figures, and the chart.

The published samples are kept in a file, so that a run of a few rows changes only those.
"""

import re

from . import chart, tables
from .model import BenchError
from .record import Record
from .rows import ROWS, SECTIONS
from .toolchains import ROOT, SOURCES

PUBLISHED = SOURCES / "published.json"
PAGE = ROOT / "docs/performance.md"
CHART = ROOT / "docs/speed.svg"


def publish(new: Record) -> None:
    """A row in which a program failed keeps its earlier figures."""
    record = merged(new)
    page = _with_table(PAGE.read_text(), "Setup", tables.setup_table(record))
    for section in SECTIONS:
        if any(row.name in record.rows for row in section.rows):
            page = _with_table(page, section.title, tables.section_table(section, record))
    CHART.write_text(chart.draw(record))
    PAGE.write_text(page)
    record.save(PUBLISHED)


def merged(new: Record) -> Record:
    """Returns what is published, with `new` in place of its rows. Raises if that would mislead."""
    if new.caveats:
        raise BenchError(f"these figures cannot be published: {'; '.join(new.caveats)}")
    old = Record.load(PUBLISHED) if PUBLISHED.exists() else Record()
    fresh = {name: samples for name, samples in new.rows.items() if not samples.failures}
    if any(name in ROWS and name not in fresh for name in old.rows):
        for name, now in new.setup.items():
            if old.setup.get(name, now) != now:
                raise BenchError(
                    f"{name} is '{now}', but the other published rows were measured with '{old.setup[name]}'; "
                    f"measure every row, or delete {PUBLISHED.relative_to(ROOT)} to start afresh"
                )
    rows = old.rows | fresh
    return Record(old.setup | new.setup, [], {name: rows[name] for name in ROWS if name in rows})


def _with_table(page: str, title: str, table: str) -> str:
    """Replaces what is between the title's marks. If the page has none, it gets a new section at its end."""
    opening, closing = f"<!-- figures: {title} -->\n", "<!-- end of figures -->"
    marked = f"{opening}\n{table}\n{closing}"
    if opening not in page:
        return f"{page}\n## {title}\n\n{marked}\n"
    page, found = re.subn(f"{re.escape(opening)}(?:(?!<!-- figures:).)*?{closing}", lambda _: marked, page, flags=re.S)
    if not found:
        raise BenchError(f"{PAGE.relative_to(ROOT)}: {opening.strip()} needs a {closing} after it")
    return page
