"""The questions about visits, each asked for the first time, of an analysis whose spots are ranked."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import polars as pl
import shapely

from benchmarks.measure import PAPER, Figure, Scale, once
from byway import analyze
from byway.sources.simulator import simulate

_DISTRICTS_A_SIDE = 8


def questions(scratch: Path, scale: Scale, seed: int) -> Iterator[Figure]:
    simulated = simulate(1_000_000 if scale == PAPER else scale.photos, scale.people, 0, seed)
    simulated.write(scratch)
    _write_districts(simulated.places, scratch / "districts.csv")
    files = {name: scratch / f"{name}.csv" for name in ("photos", "places", "districts")}

    def ranked():
        analysis = analyze(**files)
        return analysis, analysis.spots(sort="popularity", limit=1)["spot_id"][0]

    analysis, busiest = ranked()
    # Any question that reads photos does this once, a topic too.
    yield Figure("Loading the photos for questions", once(partial(analysis.spot, busiest)), "s")
    for as_reader, who in ((False, "admin"), (True, "reader")):
        for name, ask in {
            "spot": partial(analysis.spot, busiest, since=2020 if not as_reader else None),
            "districts": analysis.districts,
            "compare": partial(analysis.compare, "2015..2019", "2020..2024"),
            "flows": analysis.flows,
            "crowding": analysis.crowding,
        }.items():
            yield Figure(f"`{name}`, {who}", once(partial(ask, as_reader=as_reader)), "s", 1)
    yield Figure("`report`, loading the photos included", once(ranked()[0].report), "s", 10)


def _write_districts(places: pl.DataFrame, path: Path) -> None:
    """A grid over the places. Each outline has a vertex every 20 m or so, as a council's would."""
    edges = (
        np.linspace(places[axis].min(), places[axis].max(), _DISTRICTS_A_SIDE + 1) for axis in ("lon", "lat")
    )
    boxes = [
        shapely.box(west, south, east, north)
        for (west, east), (south, north) in product(*map(pairwise, edges))
    ]
    crooked = shapely.transform(
        shapely.segmentize(boxes, 2e-4), lambda xy: xy + 3e-4 * np.sin(4000 * xy[:, ::-1])
    )
    names = [f"Ward {number}" for number in range(1, len(boxes) + 1)]
    pl.DataFrame({"name": names, "geometry": shapely.to_wkt(crooked).tolist()}).write_csv(path)
