"""Frontiers: for each input partition, the offset before which everything is included."""

import re
from collections.abc import Iterable, Sequence

from byway.errors import InvalidInput

Frontier = list[int]
# A shard that reads one ingest shard's facts has this offset for all the others.
UNCONCERNED = 1 << 62


def covers(frontier: Sequence[int], wanted: Sequence[int]) -> bool:
    return all(have >= want for have, want in zip(frontier, wanted, strict=True))


def earliest(frontiers: Iterable[Sequence[int]]) -> Frontier:
    return [min(offsets) for offsets in zip(*frontiers, strict=True)]


def latest(frontiers: Iterable[Sequence[int]]) -> Frontier:
    return [max(offsets) for offsets in zip(*frontiers, strict=True)]


def to_token(frontier: Sequence[int]) -> str:
    return ".".join(map(str, frontier))


def from_token(token: str, partitions: int | None = None) -> Frontier:
    parts = token.split(".")
    if not re.fullmatch(r"[0-9]{1,18}(\.[0-9]{1,18})*", token) or len(parts) != (partitions or len(parts)):
        raise InvalidInput(
            'That is not a write token of this deployment. Pass one from a receipt, or "latest".'
        )
    return [int(part) for part in parts]
