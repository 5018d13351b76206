"""The public check-in data that authority is fitted to and judged on. docs/methods.md describes it."""

import os
import sys
from pathlib import Path

from byway.geo.cities import City, circle
from byway.geo.gazetteer import find_city


def folder() -> Path:
    """The folder that BYWAY_REAL_DATA names. Exits if there is none."""
    path = Path(os.environ.get("BYWAY_REAL_DATA", ""))
    if not (path / "new-york" / "photos.csv.gz").is_file():
        sys.exit("Set BYWAY_REAL_DATA to the folder that holds new-york/, world/ and dresden/.")
    return path


def cities() -> dict[str, list[City]]:
    """Each labelled data set's cities. Those of `world` are the circles that its labels were inferred for."""
    new_york = find_city("New York")
    assert new_york is not None
    return {
        "new-york": [new_york],
        "world": [
            circle("Austin", 30.27, -97.74, 30),
            circle("San Francisco", 37.77, -122.42, 30),
            circle("New York", 40.73, -73.99, 30),
        ],
    }
