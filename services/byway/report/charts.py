"""A report's charts, as SVG."""

import calendar
from collections.abc import Sequence

import numpy as np
import polars as pl
from matplotlib.ticker import MaxNLocator, PercentFormatter

from byway.report.drawing import INK, LOCALS, PLAIN, VISITORS, as_svg, canvas, label
from byway.report.parts import percent


def concentration(places: pl.DataFrame, named: int) -> str:
    """The busiest places' shares, and how the shares add up over all of them."""
    top, shares = places.head(named), places["visitor_share"].to_numpy()
    with canvas(2.7) as figure:
        bars, curve = figure.subplots(1, 2, width_ratios=(1.1, 1))
        drawn = bars.barh(np.arange(top.height), shares[:named], color=VISITORS)
        bars.bar_label(drawn, [percent(each) for each in shares[:named]], padding=3)
        bars.set_yticks(np.arange(top.height), [label(name, 32) for name in top["name"]])
        bars.set(xticks=[], xlim=(0, shares[0] * 1.2), ylim=(top.height - 0.4, -0.6))
        bars.spines["bottom"].set_visible(False)
        curve.plot(np.append(0, shares.cumsum()), color=VISITORS)
        curve.set(xlabel="Number of places, busiest first", ylabel="Share of visitors' days", ylim=(0, 1))
        curve.set_xlim(left=0)
        curve.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        curve.yaxis.set_major_formatter(PercentFormatter(1))
        curve.grid(axis="y", alpha=0.4)
        return as_svg(figure)


def months(levels: Sequence[float], busiest: Sequence[int], quietest: Sequence[int]) -> str:
    colours = [
        VISITORS if month in busiest else LOCALS if month in quietest else PLAIN for month in range(1, 13)
    ]
    with canvas(1.9) as figure:
        axes = figure.subplots()
        axes.axhline(1, color=INK, linewidth=0.6, linestyle=":", zorder=0)
        drawn = axes.bar(calendar.month_abbr[1:], levels, color=colours)
        axes.bar_label(drawn, [f"{level:.1f}" if level else "?" for level in levels], padding=2)
        axes.set(yticks=[1], yticklabels=["Average"], ylim=(0, max(*levels, 1) * 1.15))
        return as_svg(figure)


def years(sample: pl.DataFrame) -> str:
    with canvas(1.6) as figure:
        axes = figure.subplots()
        axes.bar(sample["year"], sample["visitors"], color=PLAIN)
        axes.set(ylabel="Visitors seen")
        axes.ticklabel_format(useOffset=False)
        axes.xaxis.set_major_locator(MaxNLocator(min(sample.height + 1, 16), integer=True))
        return as_svg(figure)


def changes(rows: pl.DataFrame) -> str:
    """Each row's change and its interval, in points."""
    rows = rows.sort("change", maintain_order=True)
    change, low, high = 100 * rows["change", "change_low", "change_high"].to_numpy().T
    colours = np.where(rows["changed"], np.where(change > 0, VISITORS, LOCALS), PLAIN).tolist()
    with canvas(0.7 + 0.21 * rows.height) as figure:
        axes, at = figure.subplots(), np.arange(rows.height)
        axes.axvline(0, color=INK, linewidth=0.6)
        axes.hlines(at, low, high, colours)
        axes.scatter(change, at, 22, colours, zorder=3)
        axes.set_yticks(at, [label(name, 44) for name in rows["name"]])
        axes.set(
            xlabel="Change in the share of visitors' days, in percentage points",
            ylim=(-0.7, rows.height - 0.3),
        )
        return as_svg(figure)
