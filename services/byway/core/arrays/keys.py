"""Fixed 64-bit hashes. Stores and partitions depend on them, so they never change within a format."""

import numpy as np
import polars as pl
import polars_hash
from xxhash import xxh3_64_intdigest

from byway.core.arrays.table import Keys, distinct

_SKETCH_SIZE = 64
# Once a block has filled a sketch, few hashes of the next need sorting.
_SKETCH_BLOCK = 1 << 15


def text_key(text: str) -> int:
    return xxh3_64_intdigest(text.encode())


def text_keys(texts: pl.Series) -> Keys:
    """The `text_key` of each."""
    hashes = polars_hash.col("text").nchash.xxh3_64()
    return texts.cast(pl.String).to_frame("text").select(hashes).to_series().to_numpy(writable=True)


def mix(first: Keys, second: Keys | int) -> Keys:
    """One key for each ordered pair of keys (SplitMix64's finaliser, twice)."""
    return _scramble(_scramble(first) + np.asarray(second, np.uint64))


def unmix(mixed: Keys, second: int) -> Keys:
    """The `first` of a `mix`."""
    return _unscramble(_unscramble(mixed) - np.uint64(second))


def person_keys(source: str, user_ids: pl.Series) -> Keys:
    return mix(text_keys(user_ids), text_key(source))


def in_source(source: str, people: Keys, theirs: str) -> Keys:
    """The keys that people of the source `theirs` would have in `source`, under the same ids."""
    return _scramble(_unscramble(people) + np.uint64((text_key(source) - text_key(theirs)) % 2**64))


def city_partition(city: str, partitions: int) -> int:
    return text_key(city) % partitions


def sketched(sketch: bytes, keys: Keys) -> bytes:
    """Adds keys to a sketch, which starts empty and keeps their few smallest hashes."""
    kept = np.frombuffer(sketch, "<u8")
    for start in range(0, len(keys), _SKETCH_BLOCK):
        hashes = _scramble(keys[start : start + _SKETCH_BLOCK])
        if len(kept) == _SKETCH_SIZE:
            hashes = hashes[hashes < kept[-1]]
        kept = distinct(np.concatenate([kept, hashes]))[:_SKETCH_SIZE]
    return kept.astype("<u8").tobytes()


def count_of(sketch: bytes) -> float:
    """The number of distinct keys in a sketch, to about an eighth."""
    kept = np.frombuffer(sketch, "<u8")
    return len(kept) if len(kept) < _SKETCH_SIZE else (_SKETCH_SIZE - 1) * 2.0**64 / int(kept[-1])


def _scramble(keys: Keys) -> Keys:
    keys = keys ^ (keys >> np.uint64(30))
    keys *= np.uint64(0xBF58476D1CE4E5B9)
    keys ^= keys >> np.uint64(27)
    keys *= np.uint64(0x94D049BB133111EB)
    keys ^= keys >> np.uint64(31)
    return keys


def _unscramble(keys: Keys) -> Keys:
    def unshift(keys: Keys, bits: int) -> Keys:
        return keys ^ (keys >> np.uint64(bits)) ^ (keys >> np.uint64(2 * bits))

    keys = unshift(keys, 31) * np.uint64(pow(0x94D049BB133111EB, -1, 2**64))
    keys = unshift(keys, 27) * np.uint64(pow(0xBF58476D1CE4E5B9, -1, 2**64))
    return unshift(keys, 30)
