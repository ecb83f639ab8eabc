"""Results as the Markdown tables of the page of figures."""

from . import report
from .contestants import CONTESTANTS
from .model import Limit, Role, Section
from .record import Record
from .results import results_of


def setup_table(record: Record) -> str:
    names = ["Machine", *(contestant.title for contestant in CONTESTANTS)]
    return _table(
        {"Name": "---", "What it is": "---"}, [[name, record.setup[name]] for name in names if name in record.setup]
    )


def section_table(section: Section, record: Record) -> str:
    """Has a line for each metric, and a column for each contestant that has a figure. A missed goal is in bold."""
    rows = [(row, results_of(row, record.rows[row.name])) for row in section.rows if row.name in record.rows]
    present = [
        each for each in CONTESTANTS if any(each.name in result.best for _, results in rows for result in results)
    ]
    subjects = [each for each in present if each.role is Role.SUBJECT]

    lines = []
    for row, results in rows:
        for result in results:
            missed = [each for each in subjects if result.met(each.name) is False]
            over_limit = missed if isinstance(result.metric.goal, Limit) else []
            figures = [_bold_if(each in over_limit, report.figure(result.best.get(each.name))) for each in present]
            ratios = [
                _bold_if(each in missed and not over_limit, report.standing(result, each.name)) for each in subjects
            ]
            judged = any(result.met(each.name) is not None for each in subjects)
            line = [f"`{row.name}`", row.about] if result is results[0] else ["", ""]
            line += [result.metric.unit, *figures, " / ".join(filter(None, ratios))]
            lines.append([*line, report.goal(result.metric.goal) if judged else ""])

    numbers = [*(each.title for each in present), f"Ratio: {' / '.join(each.title for each in subjects)}", "Goal"]
    return _table({"Row": "---", "What is measured": "---", "Unit": "---", **dict.fromkeys(numbers, "--:")}, lines)


def _bold_if(wanted: bool, text: str) -> str:
    return f"**{text}**" if wanted else text


def _table(alignments: dict[str, str], lines: list[list[str]]) -> str:
    def spell(cells) -> str:
        return "|" + "".join(f" {cell} |" if cell else " |" for cell in (each.replace("|", "\\|") for each in cells))

    return "\n".join([spell(alignments), f"|{'|'.join(alignments.values())}|", *map(spell, lines)]) + "\n"
