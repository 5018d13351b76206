"""The results that commands keep in the folder's file: a document for each city and step of the batch."""

import hashlib
from collections.abc import Collection, Iterable
from functools import cached_property
from pathlib import Path

import polars as pl

import byway
from byway.core.model import Frames
from byway.engine.sqlite import Database, SqliteStore
from byway.engine.store.documents import Changes
from byway.engine.store.encoding import FOLDER_FORMAT, decode, encode
from byway.engine.store.ledger import Ledger, Ledgers
from byway.engine.store.manifests import find_manifests
from byway.settings import Settings

_KEPT = "kept"
_SCIENCE = ("core", "geo")


def digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()


class KeptResults:
    """A document counts only under the `stamp` of the records that it rests on, and the same set-up.

    Spot ids must resolve after the results that had them are gone, so `former` rows pile up apart from the
    rest, in the spot worker's own ledger.
    """

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._store, self._settings = database, SqliteStore(database), settings

    def has(self, city: str, step: str, stamp: str) -> bool:
        return self._id(city, step) in self._store.ids(_KEPT, stamp)

    def read(self, city: str, step: str, stamp: str) -> Frames | None:
        for document in self._store.get(_KEPT, [self._id(city, step)]):
            if document["group"] == stamp:
                return {name: decode(data) for name, data in document["tables"].items()}
        return None

    def write(self, city: str, step: str, stamp: str, tables: Frames) -> None:
        packed = {name: encode(rows) for name, rows in tables.items()}
        self.raise_format()
        self._store.stage(_KEPT, [{"_id": self._id(city, step), "group": stamp, "tables": packed}])

    def drop_all(self) -> None:
        self._store.drop(_KEPT)

    def drop_outdated(self, stamps: Iterable[str], cities: Collection[str]) -> None:
        """Drops all but the results that have one of `stamps`, and the former ids of all but `cities`."""
        self._store.drop(_KEPT, but=[each for stamp in stamps for each in self._store.ids(_KEPT, stamp)])
        ledgers = Ledgers(self._store, "spot", 0)
        for city in ledgers.scopes("former"):
            if city not in cities and (ledger := ledgers.get(city, "former")).used:
                ledger.replace(None)
                self._save(ledger)

    def raise_format(self) -> None:
        """Makes releases that know nothing of kept results refuse the file: they could not erase them."""
        [meta] = self._store.get("meta", ["store"])
        if meta["format"] < FOLDER_FORMAT:
            self._store.stage("meta", [meta | {"format": FOLDER_FORMAT}])

    def former(self, city: str) -> pl.DataFrame | None:
        with self._database.transaction():
            return self._former(city).read()

    def add_former(self, city: str, rows: pl.DataFrame) -> None:
        ledger = self._former(city)
        ledger.append(rows)
        ledger.purge()
        self._save(ledger)

    def former_documents(self) -> list[str]:
        """The ids of the `former` ledgers' manifests and segments."""
        found = (each for each in find_manifests(self._store, "spot", "0").values() if each.table == "former")
        return [name for each in found for name in (each.id, *(segment.id for segment in each.segments))]

    def _id(self, city: str, step: str) -> str:
        return f"{city}/{step}/{self._set_up}"

    def _former(self, city: str) -> Ledger:
        return Ledgers(self._store, "spot", 0).get(city, "former")

    def _save(self, ledger: Ledger) -> None:
        # Versions are the spot worker's to raise. Nothing follows the ledger while commands have the file.
        ledger.flush(ledger.manifest.version or 1, changes := Changes())
        self._store.write(changes)

    @cached_property
    def _set_up(self) -> str:
        """All else that results depend on. The code itself stands in for a revision that one could forget."""
        root, parts = Path(byway.__file__).parent, hashlib.sha256(repr(self._settings.floors).encode())
        for path in sorted(path for name in _SCIENCE for path in (root / name).rglob("*.*")):
            if "__pycache__" not in path.parts:
                parts.update(path.read_bytes())
        if vocabulary := self._settings.vocabulary:
            from byway.core.spots.text.vocabulary import load_vocabulary

            # This process may have read the file before an edit.
            load_vocabulary.cache_clear()
            try:
                parts.update(vocabulary.read_bytes())
            except OSError as error:
                # No kept spots match this, so their step runs and says what is wrong.
                parts.update(repr(error).encode())
        return parts.hexdigest()
