"""The scales of the spot tree, and how spots are identified."""

import re

import numpy as np
import polars as pl

from byway.core.arrays.keys import mix
from byway.core.arrays.table import Keys

CELL_M = 5.0
# The distance at which each level stops merging: district, quarter, block, sight, viewpoint.
LEVEL_DISTANCES_M = (2500.0, 1000.0, 400.0, 150.0, 60.0)
LEVELS = range(len(LEVEL_DISTANCES_M))
DEFAULT_LEVEL = 3
LEAF_LEVEL = LEVELS[-1]

_HASH_BITS = 48
_ID = re.compile(rf"([0-{LEAF_LEVEL}])-([0-9a-f]{{12}})")


def spot_keys(level: int, first_photos: Keys, cells: Keys) -> Keys:
    """The keys of spots whose earliest photos lie in `cells`. The hash tells no one the cell."""
    return mix(first_photos, cells) >> np.uint64(64 - _HASH_BITS) | np.uint64(level << _HASH_BITS)


def level_of(key: int) -> int:
    return key >> _HASH_BITS


def format_id(key: int) -> str:
    return f"{level_of(key)}-{key & (1 << _HASH_BITS) - 1:012x}"


def id_texts(keys: pl.Series) -> pl.Series:
    """The id of each key, and empty text for 0, which stands for none."""
    return pl.Series([format_id(key) if key else "" for key in keys.to_list()], dtype=pl.String)


def parse_id(text: str) -> int | None:
    """The key in a spot's id, or None if `text` is not an id."""
    match = _ID.fullmatch(text.strip())
    return int(match[1]) << _HASH_BITS | int(match[2], 16) if match else None
