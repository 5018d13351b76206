"""Where Kafka's partitions start and end, and whether they still hold what was read from them."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from kafka import OffsetSpec, TopicPartition

from byway.engine.bus.generations import Generations, joined, split
from byway.engine.bus.kafka_access import TIMEOUT_MS
from byway.engine.bus.kafka_topics import KafkaTopics, Topic
from byway.engine.bus.log import Bookmark
from byway.errors import Unavailable

log = logging.getLogger(__name__)

Partition = tuple[str, int]  # a topic and a number
# A leader that has just been replaced may name an old end too, but not for this long.
_SHORT_FOR_S = 10.0


class KafkaOffsets:
    """Offsets that come in and go out have their generation. `fill` adds a filler to a partition."""

    def __init__(
        self,
        admin: Any,
        topics: KafkaTopics,
        generations: Generations,
        fill: Callable[[Partition, int], None],
    ) -> None:
        self._admin, self._topics, self._generations, self._fill = admin, topics, generations, fill
        self.described: dict[str, Topic] = {}
        self._firsts: dict[str, int] = {}  # the generation with which each topic began
        self._raised: dict[Partition, int] = {}
        self._reached: dict[Partition, int] = defaultdict(int)  # the highest end that this process has seen
        self._short_since: dict[tuple[Partition, int], float] = {}  # by the end that it falls short of

    def refresh(self) -> None:
        described = self._topics.describe()
        for topic, now in described.items():
            if topic not in self.described or now.id != self.described[topic].id:
                self._firsts[topic] = self._generations.first_of(topic, now.id)
        self.described = described
        # Writes are taken while the store is down.
        with suppress(Unavailable):
            for partition, generation in self._generations.after_cuts().items():
                self._raised[partition] = max(generation, self._raised.get(partition, 0))

    def generation(self, partition: Partition) -> int:
        return max(self._firsts[partition[0]], self._raised.get(partition, 0))

    def reached(self, partition: Partition) -> int:
        """An end that the partition has had, in its present generation."""
        return max(self._reached[partition], joined(self.generation(partition), 0))

    def appended(self, partition: Partition, own_offset: int, reached: int) -> int:
        """The offset of a message that was sent once the partition had `reached` an end."""
        generation, end = split(reached)
        if own_offset < end:
            generation = self.raise_to(partition, generation + 1)
        return self._note_end(partition, joined(generation, own_offset + 1)) - 1

    def ends(self, topic: str) -> list[int]:
        known = {(topic, n): self.reached((topic, n)) for n in range(self.described[topic].partitions)}
        for partition, found in self._ask(dict.fromkeys(known, OffsetSpec.LATEST)).items():
            generation, end = split(known[partition])
            if self._stays_short(partition, found.offset, end):
                generation = self.raise_to(partition, generation + 1)
            self._note_end(partition, joined(generation, found.offset))
        return [self.reached(partition) for partition in known]

    def own_end(self, partition: Partition) -> int:
        """The next offset, as Kafka counts."""
        return int(self._one(partition, OffsetSpec.LATEST).offset)

    def regrown_at(self, partition: Partition, bookmark: Bookmark) -> int | None:
        """Kafka's offset of the first message that came after the bookmark's, and yet lies before it."""
        first = self._first_after(partition, bookmark.stamp) if bookmark.stamp else None
        return first if first is not None and first < split(bookmark.offset)[1] else None

    def resume(self, partition: Partition, bookmark: Bookmark) -> Bookmark:
        """Where to read on, so as to take each message that is there and has not been read."""
        self.refresh()
        (generation, offset), stamp = split(bookmark.offset), bookmark.stamp
        start = self._one(partition, OffsetSpec.EARLIEST).offset
        if generation < self._firsts[partition[0]]:
            return Bookmark(joined(self.generation(partition), start))
        if (cut := self._cut_at(partition, bookmark)) is not None:
            generation, offset = generation + 1, cut
        if offset > start and not stamp:
            stamp = max(0, self._one(partition, OffsetSpec.MAX_TIMESTAMP).timestamp)
        return Bookmark(joined(self.raise_to(partition, generation), max(offset, start)), stamp)

    def raise_to(self, partition: Partition, generation: int) -> int:
        """Makes the partition's generation at least this, and returns it."""
        if self.generation(partition) < generation:
            self.refresh()
        if self.generation(partition) < generation:
            log.warning("Kafka has lost the end of partition %d of %s.", partition[1], self._name(partition))
            # The filler carries the generation, for a store that is later restored to a time before this.
            self._fill(partition, generation)
            self._generations.raise_to(*partition, generation)
            self._raised[partition] = max(generation, self._raised.get(partition, 0))
        return self.generation(partition)

    def trim(self, partition: Partition, stored: int) -> None:
        """Removes the messages that are both before the offset `stored` and older than the retention."""
        generation, limit = split(stored)
        young = self._first_after(partition, int(time.time() * 1000) - self._topics.retention_ms)
        limit = limit if young is None else min(limit, young)
        if (
            generation == self.generation(partition)
            and limit > self._one(partition, OffsetSpec.EARLIEST).offset
        ):
            self._admin.delete_records(
                {TopicPartition(self._name(partition), partition[1]): limit}, TIMEOUT_MS
            )
            if young is None:
                # Kafka deletes a file only once a later message has begun the next.
                self._fill(partition, generation)

    def _cut_at(self, partition: Partition, bookmark: Bookmark) -> int | None:
        # The end is asked for first, so that a message which comes in between is found by its stamp.
        end, read = self.own_end(partition), split(bookmark.offset)[1]
        if (regrown := self.regrown_at(partition, bookmark)) is not None:
            return regrown
        if self._stays_short(partition, end, read):
            return end
        if end < read:
            raise Unavailable(
                f"Partition {partition[1]} of {self._name(partition)} ends before what was read from it."
            )
        return None

    def _stays_short(self, partition: Partition, end: int, expected: int) -> bool:
        if end >= expected:
            self._short_since.pop((partition, expected), None)
            return False
        since = self._short_since.setdefault((partition, expected), time.monotonic())
        return time.monotonic() - since >= _SHORT_FOR_S

    def _note_end(self, partition: Partition, end: int) -> int:
        self._reached[partition] = max(self._reached[partition], end)
        return end

    def _first_after(self, partition: Partition, stamp: int) -> int | None:
        offset: int = self._one(partition, stamp + 1).offset
        return offset if offset >= 0 else None

    def _one(self, partition: Partition, which: int) -> Any:
        return self._ask({partition: which})[partition]

    def _ask(self, questions: dict[Partition, int]) -> dict[Partition, Any]:
        named = {TopicPartition(self._name(each), each[1]): each for each in questions}
        found = self._admin.list_partition_offsets(
            {name: questions[each] for name, each in named.items()}, timeout_ms=TIMEOUT_MS
        )
        return {each: found[name] for name, each in named.items()}

    def _name(self, partition: Partition) -> str:
        return self._topics.name(partition[0])
