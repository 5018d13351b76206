"""A watched list at one version, and what it tells a watcher who holds an earlier one. It needs no server."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import polars as pl

from byway.core.privacy.floors import Floors
from byway.core.privacy.watching import UNTOLD, steadied
from byway.core.spots.queries.stored import Row
from byway.spot.messages import FIELDS, with_ids
from byway.v1 import spot_pb2 as pb

Rows = dict[str, Row]  # by the spot's id
# A score that moves by less is no news to a watcher.
_NOTICEABLE = 0.005


@dataclass(frozen=True, eq=False)
class Held:
    """Where a watcher stands. Those who began together, and have kept in step, have the same one."""

    seen: Rows  # the list that they last heard of
    steady: Rows  # what the privacy rule lets them have of it
    told: Rows


class Edition:
    """With `floors`, it is a reader's. A row that is as in the `earlier` edition is the very same object."""

    def __init__(self, listed: pl.DataFrame, floors: Floors | None, earlier: Edition | None = None) -> None:
        self._floors = floors
        self._by_digest: dict[int, Row] = {}
        if listed.height:
            listed = with_ids(listed)
            listed = listed.select(name for name in listed.columns if name in (*FIELDS, *UNTOLD, "mapped"))
            digests, known = listed.hash_rows().to_list(), earlier._by_digest if earlier else {}
            new = iter(listed.filter(pl.Series([each not in known for each in digests])).to_dicts())
            self._by_digest = {each: known.get(each) or next(new) for each in digests}
        self._rows = {row["spot_id"]: row for row in self._by_digest.values()}
        self.held = Held(self._rows, self._rows, self._rows)  # by one who begins here
        self._steps = WeakKeyDictionary[Held, tuple[list[pb.SpotEvent], Held]]()

    @cached_property
    def snapshot(self) -> list[pb.SpotEvent]:
        return [_event(pb.SPOT_CHANGE_SNAPSHOT, row) for row in self._rows.values()]

    def after(self, held: Held) -> tuple[list[pb.SpotEvent], Held]:
        """What a watcher must be told, and what they then hold."""
        if held not in self._steps:
            now = Held(self._rows, dict(held.steady), dict(held.told))
            self._steps[held] = list(self._catch_up(now, held.seen)), now
        return self._steps[held]

    def _catch_up(self, held: Held, seen: Rows) -> Iterator[pb.SpotEvent]:
        for spot, row in self._rows.items():
            if row is seen.get(spot):
                continue
            if self._floors and spot in seen:
                row = steadied(held.steady[spot], row, self._floors)
                if row is held.steady[spot]:
                    continue
            held.steady[spot] = row
            if change := _change(held.told.get(spot), row):
                held.told[spot] = row
                yield _event(change, row)
        for spot in sorted(seen.keys() - self._rows.keys()):
            del held.steady[spot], held.told[spot]
            yield pb.SpotEvent(change=pb.SPOT_CHANGE_GONE, spot=pb.Spot(spot_id=spot))


def _change(old: Row | None, new: Row) -> pb.SpotChange.ValueType | None:
    if old is None:
        return pb.SPOT_CHANGE_APPEARED
    if old["obscurity"] > 0 >= new["obscurity"]:
        return pb.SPOT_CHANGE_MAINSTREAM
    for name, value in new.items():
        if name in FIELDS and value != (was := old[name]):
            score = isinstance(value, float) and was is not None and name not in ("lat", "lon")
            if not score or abs(value - was) >= _NOTICEABLE:
                return pb.SPOT_CHANGE_CHANGED
    return None


def _event(change: pb.SpotChange.ValueType, row: Row) -> pb.SpotEvent:
    return pb.SpotEvent(change=change, spot=pb.Spot(**{name: row[name] for name in row.keys() & FIELDS}))
