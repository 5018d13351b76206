"""Who is barred from the archive, as hashes sealed with the store's secret.

One hash stands for a person of one source, or for an id in every source. Nothing else tells the two apart.
"""

from functools import lru_cache, partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from byway.core.arrays.keys import in_source, mix, unmix
from byway.core.arrays.table import Keys
from byway.core.records.fields import SCHEMAS
from byway.v1.events_pb2 import Command

# No source has this name, so a person's key in it can stand for their id in all of them.
EVERY_SOURCE = ""
# The scope and table of the ledger in which each shard keeps all the hashes.
BARRED_LEDGER = ("", "forgotten")
# For each kind of record that names people, the columns with their keys.
PEOPLE_COLUMNS = {
    kind: ["person", "friend"] if "friend_id" in schema else ["person"]
    for kind, schema in SCHEMAS.items()
    if "user_id" in schema
}
_SOURCES_REMEMBERED = 16


def seal(secret: bytes, people: Keys) -> Keys:
    first, second = np.frombuffer(secret, np.uint64).tolist()
    return mix(mix(people, first), second)


def sealed_by(command: Command, secret: bytes) -> Keys:
    """The hashes that a command bars. Earlier releases sent a person's key unsealed."""
    people = np.array([command.forget] if command.HasField("forget") else [], np.uint64)
    return np.union1d(np.array(command.forget_sealed, np.uint64), seal(secret, people))


class Barred:
    """A fixed set of sealed hashes."""

    def __init__(self, secret: bytes, sealed: Keys | None = None) -> None:
        self._secret = secret
        self.sealed: Keys = np.zeros(0, np.uint64) if sealed is None else np.unique(sealed)
        self._keys_in = lru_cache(_SOURCES_REMEMBERED)(partial(_keys_in, secret, self.sealed))

    def __len__(self) -> int:
        return len(self.sealed)

    def has(self, sealed: Keys) -> NDArray[np.bool_]:
        return _among(self.sealed, sealed)

    def including(self, sealed: Keys) -> Barred:
        return self if self.has(sealed).all() else Barred(self._secret, np.concatenate([self.sealed, sealed]))

    def named_in(self, kind: str, source: str, rows: pl.DataFrame) -> NDArray[np.bool_]:
        """Which of a source's keyed records name someone who is barred."""
        named = np.zeros(rows.height, bool)
        for column in PEOPLE_COLUMNS.get(kind, ()) if len(self) else ():
            named |= _among(self._keys_in(source), rows[column].to_numpy())
        return named


def _keys_in(secret: bytes, sealed: Keys, source: str) -> Keys:
    """In order, the keys that the hashes bar in a source. To seal every record's would cost far more."""
    first, second = np.frombuffer(secret, np.uint64).tolist()
    people = unmix(unmix(sealed, second), first)
    return np.union1d(people, in_source(source, people, EVERY_SOURCE))


def _among(ordered: Keys, keys: Keys) -> NDArray[np.bool_]:
    return ordered[np.searchsorted(ordered[:-1], keys)] == keys if len(ordered) else np.zeros(len(keys), bool)
