"""Peak memory of importing a country's extract: `python -m benchmarks.extract MILLIONS_OF_NODES`.

The extract is invented. It covers 9° by 8°, with ids spread as widely as OpenStreetMap's, and the photos
cover one city in it.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl

_LARGEST_NODE_ID, _LARGEST_WAY_ID = 12_000_000_000, 1_400_000_000
_CHUNK = 1_000_000
_CORNERS, _NODES_A_WAY, _NEIGHBOURS = 8, 24, 200
# Writing objects one by one from Python would take an hour, so osmium converts lines of its OPL format.
_CONVERT = """
import osmium, sys
with osmium.SimpleWriter(sys.argv[1]) as file:
    osmium.apply(osmium.io.Reader(osmium.io.File("-", "opl")), file)
"""
_N = pl.col("n")


def _numbers(start: int, stop: int, step: int = 1) -> pl.DataFrame:
    return pl.DataFrame({"n": np.arange(start, stop, step)})


def _objects(nodes: int) -> Iterator[pl.DataFrame]:
    """Small rings of nodes; a way around every third ring; and a multipolygon on every eightieth way."""
    random, ways = np.random.default_rng(0), nodes // _NODES_A_WAY
    node_step, way_step = _LARGEST_NODE_ID // nodes, _LARGEST_WAY_ID // ways

    def centres(low: float, high: float) -> np.ndarray:
        blocks = np.repeat(random.uniform(low, high, _CHUNK // _NEIGHBOURS), _NEIGHBOURS)
        return blocks + np.repeat(random.uniform(0, 0.01, _CHUNK // _CORNERS), _CORNERS)

    turn = np.arange(_CHUNK) % _CORNERS * 2 * np.pi / _CORNERS
    cafe = pl.when(_N % 200 == 0).then(pl.format("name=N{},amenity=cafe", _N)).otherwise(pl.lit(""))
    for start in range(0, nodes, _CHUNK):
        x, y = centres(6, 15) + 0.0005 * np.cos(turn), centres(47, 55) + 0.0003 * np.sin(turn)
        located = _numbers(start, start + _CHUNK).with_columns(x=x.round(7), y=y.round(7))
        yield located.select(pl.format("n{} T{} x{} y{}", _N * node_step + 1, cafe, "x", "y"))

    corners = (pl.format("n{}", (_N * _NODES_A_WAY + at) * node_step + 1) for at in (*range(_CORNERS), 0))
    ring = pl.concat_str(corners, separator=",")
    street, park = pl.format("name=W{},highway=residential", _N), pl.format("name=P{},leisure=park", _N)
    tags = pl.when(_N % 4 == 0).then(street).when(_N % 20 == 1).then(park).otherwise(pl.lit("building=yes"))
    for start in range(0, ways, _CHUNK):
        way = pl.format("w{} T{} N{}", _N * way_step + 1, tags, ring)
        yield _numbers(start, min(start + _CHUNK, ways)).select(way)

    forest = pl.format("r{} Tname=R{},type=multipolygon,landuse=forest Mw{}@outer", _N, _N, _N * way_step + 1)
    yield _numbers(2, ways, 80).select(forest)


def write_inputs(folder: Path, nodes: int) -> None:
    random, count = np.random.default_rng(0), 20_000
    people = [f"u{person}" for person in random.integers(0, 500, count)]
    points = {"lat": random.uniform(50.85, 51.25, count), "lon": random.uniform(13.4, 14.1, count)}
    pl.DataFrame({"user": people, "date": "2020-01-01"} | points).write_csv(folder / "photos.csv")
    command = [sys.executable, "-c", _CONVERT, str(folder / "land.osm.pbf")]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as converter:
        for lines in _objects(nodes):
            lines.write_csv(converter.stdin, include_header=False, quote_style="never")


def main(millions: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # Linux starts a child's peak from its parent's, so the parent must stay small.
        with ProcessPoolExecutor(1, get_context("spawn")) as apart:
            apart.submit(write_inputs, folder, millions * 1_000_000).result()
        arguments = ["import", folder / "photos.csv", "--places", folder / "land.osm.pbf", "--dry-run"]
        _, status, used = os.wait4(subprocess.Popen([sys.executable, "-m", "byway", *arguments]).pid, 0)
        if status:
            sys.exit("The import failed.")
        print(f"{millions} million nodes: {used.ru_maxrss / 1024:.0f} MiB at the peak")


if __name__ == "__main__":
    main(int(sys.argv[1]))
