"""An evaluation as one HTML page, with no script and nothing to fetch."""

from html import escape

import numpy as np
import polars as pl

from byway.core.authority.evidence import Floats
from byway.core.evaluation.results import Chart, Section

_SIDE = 300
_COLOURS = ("#111", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#777", "#7b3fbf")
_SOLID_LINES = 6
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 68rem;
       margin: 2rem auto; padding: 0 1rem }
h2 { margin: 2.5rem 0 .25rem; font-size: 1.2rem }
p { color: #555; max-width: 48rem; margin: .25rem 0 1rem }
section { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .8rem; border-bottom: 1px solid #ddd; text-align: left }
.number { text-align: right }
svg { width: 33rem; max-width: 100%; margin-top: 1rem; font-size: 12px; fill: #444 }
"""


def render(city: str, sections: list[Section]) -> str:
    title = escape(f"Byway: evaluation of {city}")
    body = "\n".join(
        f"<section><h2>{escape(section.title)}</h2><p>{escape(section.note)}</p>{_table(section.table)}"
        f"{''.join(map(_chart, section.charts))}</section>"
        for section in sections
    )
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{title}</title><style>{_STYLE}</style><h1>{title}</h1>\n{body}</html>\n"
    )


def _table(table: pl.DataFrame) -> str:
    kinds = ["number" if dtype.is_numeric() else "text" for dtype in table.dtypes]

    def row(tag: str, values: tuple[object, ...]) -> str:
        cells = (
            f'<{tag} class="{kind}">{_text(value)}</{tag}>' for kind, value in zip(kinds, values, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    return (
        f"<table>{row('th', tuple(table.columns))}{''.join(row('td', each) for each in table.rows())}</table>"
    )


def _text(value: object) -> str:
    if value is None:
        return "–"
    return f"{value:.3f}" if isinstance(value, float) else escape(str(value))


def _chart(chart: Chart) -> str:
    middle = _SIDE / 2
    marks = [
        f'<text y="-14" font-size="14" font-weight="600">{escape(chart.title)}</text>',
        f'<text x="{middle}" y="{_SIDE + 36}" text-anchor="middle">{escape(chart.x_label)}</text>',
        f'<text transform="rotate(-90)" x="{-middle}" y="-36" text-anchor="middle">'
        f"{escape(chart.y_label)}</text>",
    ]
    for tick in np.linspace(0, 1, 6):
        at = round(tick * _SIDE)
        marks += [
            f'<path d="M{at} 0V{_SIDE}M0 {at}H{_SIDE}" stroke="#e6e6e6"/>',
            f'<text x="{at}" y="{_SIDE + 18}" text-anchor="middle">{tick:.1f}</text>',
            f'<text x="-7" y="{_SIDE - at + 4}" text-anchor="end">{tick:.1f}</text>',
        ]
    if chart.diagonal:
        marks.append(f'<path d="M0 {_SIDE}L{_SIDE} 0" stroke="#ccc"/>')
    for number, (name, (x, y)) in enumerate(chart.lines.items()):
        pen = (
            f'fill="none" stroke="{_COLOURS[number % len(_COLOURS)]}" stroke-width="{1.5 if number else 2.5}"'
        )
        if number >= _SOLID_LINES:
            pen += ' stroke-dasharray="5 3"'
        level = 8 + 19 * number
        marks += [
            f'<polyline points="{_points(x, y)}" {pen} stroke-linejoin="round"/>',
            f'<path d="M{_SIDE + 14} {level}h22" {pen}/>',
            f'<text x="{_SIDE + 42}" y="{level + 4}">{escape(name)}</text>',
        ]
    view = f"-50 -32 {_SIDE + 220} {_SIDE + 76}"
    return f'<svg viewBox="{view}" role="img" aria-label="{escape(chart.title)}">{"".join(marks)}</svg>'


def _points(x: Floats, y: Floats) -> str:
    """Whole pixels, each once, so that a curve's size does not grow with the number of people."""
    return " ".join(
        dict.fromkeys(f"{a:.0f},{b:.0f}" for a, b in zip(x * _SIDE, (1 - y) * _SIDE, strict=True))
    )
