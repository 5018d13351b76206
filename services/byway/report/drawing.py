"""The look that a report's charts and maps share."""

import io
import re
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.figure import Figure

VISITORS, LOCALS, PLAIN, INK, FAINT = "#c8501e", "#13797a", "#b9b4ab", "#22201c", "#e6e2da"
WIDTH_IN = 7.0
_STYLE: Any = {
    # Text stays text, so the browser's fonts draw every script.
    "svg.fonttype": "none",
    "svg.hashsalt": "byway",
    "text.parse_math": False,
    "font.family": "sans-serif",
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 8.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": PLAIN,
    **dict.fromkeys(("xtick.color", "ytick.color"), PLAIN),
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), INK),
}
_NOT_XML = re.compile("[\x00-\x1f\ufffe\uffff]")


@contextmanager
def canvas(height_in: float) -> Iterator[Figure]:
    """A figure to draw on. Call `as_svg` before leaving."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield Figure(figsize=(WIDTH_IN, height_in), layout="constrained")


def as_svg(figure: Figure) -> str:
    figure.savefig(
        drawn := io.StringIO(), format="svg", metadata=dict.fromkeys(("Date", "Creator", "Type", "Format"))
    )
    return drawn.getvalue()


def label(name: str, length: int = 38) -> str:
    name = _NOT_XML.sub(" ", name)
    short = textwrap.shorten(name, length, placeholder="…")
    return short if len(short) > length // 2 or len(name) <= length else name[: length - 1] + "…"
