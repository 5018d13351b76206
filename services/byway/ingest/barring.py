"""Who is barred from the archive, as hashes sealed with the store's secret.

One hash stands for a person of one source, or for an id in every source. Nothing else tells the two apart.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from byway.core.arrays.keys import in_source, mix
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

    def __len__(self) -> int:
        return len(self.sealed)

    def has(self, sealed: Keys) -> NDArray[np.bool_]:
        if not len(self):
            return np.zeros(len(sealed), bool)
        return self.sealed[np.searchsorted(self.sealed[:-1], sealed)] == sealed

    def including(self, sealed: Keys) -> Barred:
        return self if self.has(sealed).all() else Barred(self._secret, np.concatenate([self.sealed, sealed]))

    def named_in(self, kind: str, source: str, rows: pl.DataFrame) -> NDArray[np.bool_]:
        """Which of a source's keyed records name someone who is barred."""
        named = np.zeros(rows.height, bool)
        for column in PEOPLE_COLUMNS.get(kind, ()) if len(self) else ():
            # Files usually hold each person's records together.
            runs = rows[column].rle().struct.unnest()
            people = runs["value"].to_numpy()
            here, anywhere = (
                self.has(seal(self._secret, keys))
                for keys in (people, in_source(EVERY_SOURCE, people, source))
            )
            named |= np.repeat(here | anywhere, runs["len"].to_numpy())
        return named
