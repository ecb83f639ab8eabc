"""Draws Gyre's ratio to the best peer, for the headline rows, as SVG.

It has no background, and its colours are of middle lightness, so that it reads on light pages and on dark ones.
"""

import math
from html import escape

from . import report
from .contestants import CONTESTANTS
from .record import Record
from .results import results_of
from .rows import HEADLINES, ROWS

INK = "#747c86"
COLOURS = {"gyre": "#2f81f7", "gyre-clang": "#d9730d"}
TITLES = {contestant.name: contestant.title for contestant in CONTESTANTS}
TICKS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)

WIDTH, LEFT, RIGHT, TOP = 800, 310, 740, 62
ROW_HEIGHT, BAR_HEIGHT = 32, 12


def draw(record: Record) -> str:
    results = {name: results_of(ROWS[name], record.rows[name])[0] for name in HEADLINES if name in record.rows}
    results = {name: result for name, result in results.items() if all(map(result.ratio, COLOURS))}
    ratios = [result.ratio(subject) for result in results.values() for subject in COLOURS]
    least, most = min([1, *ratios]) / 1.05, max([2, *ratios])
    bottom = TOP + len(results) * ROW_HEIGHT

    def place(ratio: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * math.log(ratio / least) / math.log(most / least), 1)

    title = "Times as fast as the best peer, on a log scale"
    parts = [f"<title>{title}</title>", _text(8, 22, title, 'font-size="16" font-weight="bold"')]
    for index, (subject, colour) in enumerate(COLOURS.items()):
        left = RIGHT - 220 + 130 * index
        parts += [_bar(left, left + 12, 11, colour), _text(left + 18, 22, f"Gyre, {TITLES[subject]}")]
    for tick in (tick for tick in TICKS if least <= tick <= most):
        opacity = 1 if tick == 1 else 0.25
        parts.append(f'<path d="M{place(tick)} {TOP - 6}V{bottom}" stroke="{INK}" stroke-opacity="{opacity}"/>')
        parts.append(_text(place(tick), TOP - 12, f"{tick:g}x", 'text-anchor="middle"'))
    for index, (name, result) in enumerate(results.items()):
        top = TOP + index * ROW_HEIGHT
        parts.append(_text(8, top + 17, HEADLINES[name], 'font-weight="bold"'))
        parts.append(_text(LEFT - 10, top + 17, f"vs {TITLES[result.best_peer()]}", 'text-anchor="end"'))
        for subject, colour in COLOURS.items():
            ratio = result.ratio(subject)
            start, end = sorted((place(1), place(ratio)))
            parts += [_bar(start, end, top, colour), _text(end + 5, top + 10, report.ratio(ratio), 'font-size="12"')]
            top += BAR_HEIGHT + 1

    size = f'width="{WIDTH}" height="{bottom + 6}" viewBox="0 0 {WIDTH} {bottom + 6}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13" fill="{INK}">'
    return "\n".join([opening, *parts, "</svg>\n"])


def _text(x: float, y: float, text: str, style: str = "") -> str:
    return f'<text x="{x:g}" y="{y:g}" {style}>{escape(text)}</text>'


def _bar(start: float, end: float, top: float, colour: str) -> str:
    return f'<rect x="{start:g}" y="{top}" width="{max(end - start, 1):.1f}" height="{BAR_HEIGHT}" fill="{colour}"/>'
