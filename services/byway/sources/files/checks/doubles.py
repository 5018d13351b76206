"""Refuses photos whose people would count twice, and says what can be done about it."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import TYPE_CHECKING

import polars as pl

from byway.core.records.overlap import Overlap, across_sources, sample, shots, within_source
from byway.errors import InvalidInput

if TYPE_CHECKING:
    from byway.sources.files.staging import Staging

_HARM = "They would count twice, and spots would be shown that rest on too few people."
_OVERRULE = "If they really are different people, add --different-people."
# More tables than this are the pieces of one export.
_MOST_TABLES = 20


def shared(overlap: Overlap) -> str:
    """What two sides share, as "12 people and 300 photos"."""
    people = f"{overlap.people:,} {'person' if overlap.people == 1 else 'people'}"
    photos = f" and {overlap.photos:,} photo{'s' * (overlap.photos > 1)}" * bool(overlap.photos)
    return f"at least {people}{photos}{'' if overlap.same_ids else ', under other user ids'}"


def refusal(found: Sequence[Overlap]) -> InvalidInput:
    """For photos whose people are stored already. The largest overlap is first."""
    lines = [f"This data and the source {each.source} share {shared(each)}." for each in found]
    lines.append(f"{_HARM} These photos were not stored. Choose one:")
    if (first := found[0]).same_ids:
        lines.append(f"  To add to {first.source} or update it, use --source {first.source}.")
    lines.append(f"  To replace {first.source}, first run `byway sources remove {first.source}`.")
    return InvalidInput("\n".join([*lines, f"  {_OVERRULE}"]))


def refuse_renamed(staging: Staging) -> None:
    """Refuses a table that repeats those before it under other user ids."""
    readings = staging.of_kind("photos")
    if not 2 <= len(readings) <= _MOST_TABLES or (every := sample(staging.batches("photos"))) is None:
        return
    sampled, earlier = pl.col("shot") <= every["shot"].max(), every.clear()
    for reading in readings:
        new = pl.concat([every.clear(), *(shots(rows).filter(sampled) for rows in reading.records())])
        if found := within_source(new, "", earlier):
            raise InvalidInput(
                f"{reading.converter.table.name} repeats the photos before it: {shared(found)}. {_HARM} "
                f"Leave it out. {_OVERRULE}"
            )
        earlier = pl.concat([earlier, new])


def refuse_shared(photos: Mapping[str, pl.DataFrame]) -> None:
    """Refuses two sources that hold the same people."""
    for first, second in combinations(photos, 2):
        new = sample([photos[second]])
        if new is not None and (found := across_sources(new, first, shots(photos[first]))):
            advice = "Give both as one source." if found.same_ids else "Leave one out."
            raise InvalidInput(
                f"The sources {first} and {second} share {shared(found)}. {_HARM} {advice} {_OVERRULE}"
            )
