"""The scales of the spot tree, and how spots are identified."""

import re

import numpy as np
import polars as pl

from byway.core.arrays.keys import mix
from byway.core.arrays.table import Keys

CELL_M = 5.0
# The distance at which each level of areas stops merging: district, quarter, block, sight, viewpoint.
LEVEL_DISTANCES_M = (2500.0, 1000.0, 400.0, 150.0, 60.0)
LEVELS = range(len(LEVEL_DISTANCES_M))
SIGHT_LEVEL = 3
LEAF_LEVEL = LEVELS[-1]
# The `level` of real places, which are no part of the tree. In arrays by level they come last.
PLACES = -1
ALL_LEVELS = (*LEVELS, PLACES)

_HASH_BITS = 48
# An id starts with its level, and a place's with "p".
_PREFIXES = "01234p"
_ID = re.compile(rf"([{_PREFIXES}])-([0-9a-f]{{12}})")


def spot_keys(level: int, first_photos: Keys, cells: Keys) -> Keys:
    """The keys of areas whose earliest photos lie in `cells`. The hash tells no one the cell."""
    return _keys(level, mix(first_photos, cells))


def place_keys(identities: Keys) -> Keys:
    return _keys(PLACES, mix(identities, 0))


def level_of(key: int) -> int:
    return ALL_LEVELS[key >> _HASH_BITS]


def level_name(level: int) -> str:
    """What a level's column is called, in the tables of cells and of baselines."""
    return "place" if level == PLACES else f"level_{level}"


def format_id(key: int) -> str:
    return f"{_PREFIXES[level_of(key)]}-{key & (1 << _HASH_BITS) - 1:012x}"


def id_texts(keys: pl.Series) -> pl.Series:
    """The id of each key, and empty text for 0, which stands for none."""
    return pl.Series([format_id(key) if key else "" for key in keys.to_list()], dtype=pl.String)


def parse_id(text: str) -> int | None:
    """The key in a spot's id, or None if `text` is not an id."""
    match = _ID.fullmatch(text.strip())
    return _PREFIXES.index(match[1]) << _HASH_BITS | int(match[2], 16) if match else None


def _keys(level: int, hashes: Keys) -> Keys:
    return hashes >> np.uint64(64 - _HASH_BITS) | np.uint64(ALL_LEVELS.index(level) << _HASH_BITS)
