"""Keeps offsets rising when Kafka's own start again, or go back.

An offset's high bits are its partition's *generation*, which is raised when the topic is made again or the
partition is *cut*: it loses its end. Readers then see a gap, and not offsets that they have dealt with.
"""

from itertools import count

from byway.engine.store.documents import Store

_SHIFT = 40
_CUTS = "cuts"


def joined(generation: int, offset: int) -> int:
    return (generation << _SHIFT) + offset


def split(offset: int) -> tuple[int, int]:
    """The generation, and Kafka's own offset."""
    return divmod(offset, 1 << _SHIFT)


class Generations:
    """They are in the store, which all processes share and which outlasts the topics."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def first_of(self, topic: str, topic_id: str) -> int:
        """The generation with which the topic of this id began."""
        fresh = (
            max((after for (each, _), after in self.after_cuts().items() if each == topic), default=-1) + 1
        )
        for number in count():
            document = {"_id": f"topic/{topic}/{number}", "topic_id": topic_id, "generation": fresh}
            known = self._store.ensure("meta", document)
            first: int = known.get("generation", number)
            if known["topic_id"] == topic_id:
                break
            fresh = max(fresh, first + 1)
        return first

    def after_cuts(self) -> dict[tuple[str, int], int]:
        """For each topic and partition that was ever cut, the generation that followed its last cut."""
        cuts = sorted(self._store.find("meta", _CUTS), key=lambda cut: cut["version"])
        return {(cut["topic"], cut["partition"]): cut["version"] for cut in cuts}

    def raise_to(self, topic: str, partition: int, generation: int) -> None:
        cut = {"group": _CUTS, "topic": topic, "partition": partition, "version": generation}
        self._store.ensure("meta", {"_id": f"cut/{topic}/{partition}/{generation}", **cut})
