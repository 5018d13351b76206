"""A report's maps, as SVG. They are drawn from the answers alone, with no base map."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import polars as pl
import shapely
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PatchCollection
from matplotlib.colors import PowerNorm
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter
from shapely.plotting import patch_from_polygon

from byway.geo.grid import Floats, project
from byway.report.drawing import FAINT, INK, LOCALS, PLAIN, VISITORS, WIDTH_IN, as_svg, canvas
from byway.report.parts import distance

_HEIGHT_IN, _KEY_IN = 4.0, 0.3
_LEAST_WIDTH_M, _MARGIN = 1500.0, 1.14
_MOST_DOTS = 600
# A number's disc, as a share of the map's height.
_PIN_SIZE = 0.046
# A map of districts is framed on those that hold this share of the visitors' days.
_FRAMED_SHARE = 0.85


class _Map:
    def __init__(self, axes: Any, origin: tuple[float, float]) -> None:
        self.axes, self._origin, self._height_m = axes, origin, 0.0

    def points(self, rows: pl.DataFrame, prefix: str = "") -> Floats:
        return project(rows[f"{prefix}lat"].to_numpy(), rows[f"{prefix}lon"].to_numpy(), self._origin)

    def shapes(self, districts: pl.DataFrame) -> Any:
        shapes = shapely.from_geojson(districts["outline"].replace("", None).to_numpy())
        return shapely.transform(shapes, lambda points: project(points[:, 1], points[:, 0], self._origin))

    def frame(self, xy: Floats) -> None:
        """Shows at least these points, and adds a scale."""
        low, high, shape = xy.min(axis=0), xy.max(axis=0), np.array([WIDTH_IN / (_HEIGHT_IN - _KEY_IN), 1])
        size = shape * max(((high - low) * _MARGIN / shape).max(), _LEAST_WIDTH_M / shape[0])
        (west, south), (east, north) = (low + high - size) / 2, (low + high + size) / 2
        self.axes.set(xlim=(west, east), ylim=(south, north), xticks=[], yticks=[], aspect="equal")
        self.axes.spines[:].set(visible=True, color=FAINT)
        self._height_m, power = size[1], 10 ** np.floor(np.log10(size[0] / 6))
        bar_m = power * max(step for step in (1, 2, 5) if step * power <= size[0] / 6)
        x, y = west + 0.03 * size[0], south + 0.04 * size[1]
        self.axes.plot([x, x + bar_m], [y, y], color=INK, linewidth=1.2, zorder=6)
        self.axes.annotate(distance(bar_m), (x, y), (0, 3), textcoords="offset points", zorder=6)

    def fill(self, shapes: Any, colours: Any, edge: str) -> None:
        """Larger shapes go beneath the smaller that lie in them."""
        order = [row for row in np.argsort(-shapely.area(shapes)) if shapely.area(shapes[row]) > 0]
        simple = shapely.orient_polygons(shapely.simplify(shapes[order], self._height_m / 900))
        patches = [patch_from_polygon(each) for each in simple]
        faces = [colours[row] for row in order]
        self.axes.add_collection(
            PatchCollection(patches, facecolor=faces, edgecolor=edge, linewidth=0.5), False
        )

    def ground(self, districts: pl.DataFrame | None, visited: pl.DataFrame) -> None:
        """The districts' borders, and a dot for each place by its visitors."""
        if districts is not None:
            self.fill(self.shapes(districts), ["#f7f5f0"] * districts.height, "#d9d4ca")
        visited = visited.head(_MOST_DOTS)
        shares = visited["visitor_share"].to_numpy()
        sizes = 3 + 130 * shares / shares.max(initial=1e-9)
        self.axes.scatter(*self.points(visited).T, sizes, VISITORS, alpha=0.3, linewidths=0)

    def number(self, xy: Floats, colour: str) -> None:
        """Numbers the points from 1. A disc that would cover another moves aside, on a line."""
        turns = np.arange(200)
        spiral = 0.6 * np.sqrt(turns)[:, None] * np.column_stack([np.cos(2.4 * turns), np.sin(2.4 * turns)])
        gap_m, placed = _PIN_SIZE * self._height_m, np.zeros((0, 2))
        for number, point in enumerate(xy, 1):
            tries = point + spiral * gap_m
            free = (np.linalg.norm(tries[:, None] - placed, axis=2) >= gap_m).all(axis=1)
            placed = np.vstack([placed, at := tries[free.argmax()]])
            self.axes.plot(*np.array([point, at]).T, color=colour, linewidth=0.6, marker=".", markersize=3)
            self.axes.scatter(*at, 125, colour, edgecolors="white", linewidths=0.7, zorder=4)
            self.axes.text(
                *at, str(number), color="white", ha="center", va="center_baseline", size=7, zorder=5
            )

    def key(self, entries: dict[str, dict[str, Any]]) -> None:
        handles = [Line2D([], [], label=text, **style) for text, style in entries.items()]
        self.axes.figure.legend(
            handles=handles, loc="outside lower center", ncols=len(handles), frameon=False
        )


@contextmanager
def _map(rows: pl.DataFrame, prefix: str = "") -> Iterator[_Map]:
    with canvas(_HEIGHT_IN) as figure:
        yield _Map(figure.subplots(), rows[f"{prefix}lat", f"{prefix}lon"].row(0))


def _dot(colour: str, alpha: float = 1) -> dict[str, Any]:
    return {"color": colour, "marker": "o", "linestyle": "", "alpha": alpha, "markeredgewidth": 0}


def by_district(districts: pl.DataFrame, numbered: int) -> str:
    """Districts by their share of the visitors' days, with the first few numbered."""
    shares = districts["visitor_share"].to_numpy()
    scale = ScalarMappable(PowerNorm(0.5, 0, shares.max()), colormaps["Oranges"])
    colours = [scale.to_rgba(share) if share else FAINT for share in shares]
    with _map(districts) as drawn:
        shapes, xy = drawn.shapes(districts), drawn.points(districts)
        framed = (shares.cumsum() - shares < _FRAMED_SHARE * shares.sum()) | (
            np.arange(len(shares)) < numbered
        )
        drawn.frame(np.vstack([xy[framed], shapely.get_coordinates(shapes[framed])]))
        drawn.fill(shapes, colours, PLAIN)
        dots = np.flatnonzero(shapely.is_missing(shapes))
        sizes = 30 + 1500 * shares[dots] / shares.max()
        drawn.axes.scatter(
            *xy[dots].T, sizes, [colours[row] for row in dots], edgecolors=PLAIN, linewidths=0.5
        )
        drawn.number(xy[:numbered], INK)
        figure = drawn.axes.figure
        figure.colorbar(
            scale,
            ax=drawn.axes,
            format=PercentFormatter(1, 0),
            location="bottom",
            shrink=0.5,
            aspect=40,
            pad=0.02,
        )
        return as_svg(figure)


def of_gems(gems: pl.DataFrame, visited: pl.DataFrame, districts: pl.DataFrame | None) -> str:
    with _map(gems) as drawn:
        drawn.frame(np.vstack([drawn.points(gems), drawn.points(visited.head(3))]))
        drawn.ground(districts, visited)
        drawn.number(drawn.points(gems), LOCALS)
        drawn.key({"Gems, numbered as in the table": _dot(LOCALS), "Where visitors go": _dot(VISITORS, 0.3)})
        return as_svg(drawn.axes.figure)


def of_flows(
    flows: pl.DataFrame, stops: pl.DataFrame, gems: pl.DataFrame, districts: pl.DataFrame | None
) -> str:
    """The flows as lines between the numbered `stops`."""
    with _map(flows, "from_") as drawn:
        starts, ends = drawn.points(flows, "from_"), drawn.points(flows, "to_")
        drawn.frame(np.vstack([starts, ends]))
        drawn.ground(districts, stops.clear())
        widths = 0.6 + 4 * flows["visitors"].to_numpy() / flows["visitors"].to_numpy().max()
        for start, end, width in zip(starts, ends, widths, strict=True):
            drawn.axes.plot(*np.array([start, end]).T, color=VISITORS, linewidth=width, alpha=0.55)
        drawn.axes.scatter(*drawn.points(gems).T, 28, LOCALS, zorder=3)
        drawn.number(drawn.points(stops), INK)
        drawn.key(
            {"Routes, wider with more visitors": {"color": VISITORS, "linewidth": 3}, "Gems": _dot(LOCALS)}
        )
        return as_svg(drawn.axes.figure)
