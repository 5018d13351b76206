"""Packs one ingest shard's facts into messages that are safe to send twice.

A message holds all the facts of some input offsets, or part of the facts of one. Either way, whoever sends it
again, and however they batch their input, a consumer can tell what it has already seen.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl

from byway.core.arrays.keys import city_partition
from byway.core.arrays.rows import has_repeats
from byway.core.records.routing import Fact
from byway.engine.bus.log import MAX_PAYLOAD, Outgoing
from byway.engine.store.encoding import FORMAT, encode, encode_pieces
from byway.topology import CITIES, PEOPLE
from byway.v1.events_pb2 import CityChange, Facts, Rows

Destination = tuple[str, int]


class Outbox:
    def __init__(self, shard: int, partitions: int, follows: int) -> None:
        """`follows` is how far the shard had got before."""
        self._shard, self._partitions, self._follows = shard, partitions, follows
        self._everywhere = [(PEOPLE, shard), *((CITIES, number) for number in range(partitions))]
        self._messages: list[Outgoing] = []
        self._through: dict[Destination, int] = {}

    def send(self, facts: Iterable[Fact], first: int, through: int, only_for: str = "") -> None:
        """Queues the facts of the offsets from `first` up to `through`; with the two equal, part of
        `first`'s."""
        tables = defaultdict(list)
        for fact in facts:
            tables[fact.city, fact.table].append(fact.rows)
        bundles = defaultdict(list)
        for (city, table), frames in tables.items():
            bundles[self._destination(city)].append(Fact(city, table, _one_row_an_offset(frames)))
        for destination, bundle in bundles.items():
            self._pack(destination, bundle, first, through, only_for)

    def announce(self, change: CityChange, position: int, only_for: str = "") -> None:
        self._post(self._destination(change.city.id), position, position, cities=[change], only_for=only_for)

    def tell_all(self, position: int, **news: Any) -> None:
        for destination in self._everywhere:
            self._post(destination, position, position, **news)

    def close(self, through: int) -> list[Outgoing]:
        """The messages. Every partition hears how far the shard has got, so that no frontier stands still."""
        for destination in self._everywhere:
            if self._through.get(destination) != through:
                self._post(destination, through, through)
        return self._messages

    def _destination(self, city: str) -> Destination:
        return (CITIES, city_partition(city, self._partitions)) if city else (PEOPLE, self._shard)

    def _pack(self, to: Destination, facts: Sequence[Fact], first: int, through: int, only_for: str) -> None:
        if sum(fact.rows.estimated_size() for fact in facts) <= 4 * MAX_PAYLOAD:
            rows = [Rows(city=fact.city, table=fact.table, data=encode(fact.rows)) for fact in facts]
            if sum(each.ByteSize() for each in rows) <= MAX_PAYLOAD:
                self._post(to, first, through, rows=rows, only_for=only_for)
                return
        if through - first > 1:
            middle = (first + through) // 2
            for start, end in ((first, middle), (middle, through)):
                within = pl.col("position").is_between(start, end, "left")
                half = [fact._replace(rows=fact.rows.filter(within)) for fact in facts]
                self._pack(to, [fact for fact in half if fact.rows.height], start, end, only_for)
            return
        for city, table, frame in facts:
            for _, data in encode_pieces(frame, MAX_PAYLOAD):
                self._post(
                    to, first, first, rows=[Rows(city=city, table=table, data=data)], only_for=only_for
                )

    def _post(self, to: Destination, position: int, through: int, **news: Any) -> None:
        facts = Facts(
            format=FORMAT,
            source=self._shard,
            position=position,
            through=through,
            follows=self._follows,
            **news,
        )
        self._messages.append(Outgoing(*to, facts.SerializeToString()))
        self._through[to] = through


class NoOutbox(Outbox):
    """For an archive that no service follows. Facts come lazily, so they are never routed or encoded."""

    def send(self, facts: Iterable[Fact], first: int, through: int, only_for: str = "") -> None: ...

    def close(self, through: int) -> list[Outgoing]:
        return []


def _one_row_an_offset(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Keeps each key's last row at each offset, so that the parts of an offset can arrive in any order."""
    rows = frames[0] if len(frames) == 1 else pl.concat(frames)
    if not has_repeats(rows):
        return rows
    return rows.unique(["position", "key"], keep="last", maintain_order=True)
