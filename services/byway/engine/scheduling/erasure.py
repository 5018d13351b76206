"""Takes an erasure through a city shard. Each city does its part when it can, and lags until it has.

A city is `erasing` until the services upstream have done theirs, and then `purging` until a new model has
scored it: the old one may hold the person's words in its fit. One that has failed loses its results instead.
"""

from collections.abc import Collection
from typing import TYPE_CHECKING

from byway.engine.frontier import Frontier, covers
from byway.engine.scheduling.city_head import WHOLE, note

if TYPE_CHECKING:
    from byway.engine.scheduling.city_shard import CityShard


def begin_erasing(shard: CityShard, reached: Frontier) -> None:
    head, behind = shard.head, shard.schedule.behind_upstream
    if head.purge_at and covers(reached, head.purge_at):
        head.erasing = sorted({*head.erasing, *head.erased, *behind})
    for city in [city for city in head.erasing if city not in behind]:
        head.erasing.remove(city)
        if city in head.erased:
            head.erased.remove(city)
            note(head.purging, city)
            shard.unload(city)
            shard.touch(city, "")


def end_erasing(shard: CityShard, unscored: Collection[str]) -> None:
    """Also withholds the results of a failed city that lack an urgent change."""
    head, schedule = shard.head, shard.schedule
    for city in sorted({*head.erasing, *head.purging}):
        if (city, WHOLE) in schedule.failed_upstream:
            # What was pulled from there may still hold the person.
            _give_up(shard, city, kept=())
        elif city in head.erasing:
            continue
        elif (city, WHOLE) in schedule.setbacks:
            _give_up(shard, city, kept=shard.spec.pulled)
        elif city in unscored:
            continue
        shard.ledgers.purge_scope(city)
        head.erasing, head.purging = ([c for c in each if c != city] for each in (head.erasing, head.purging))
    for city in head.urgent:
        if (city, WHOLE) in schedule.setbacks or (city, WHOLE) in schedule.failed_upstream:
            note(head.withheld, city)


def _give_up(shard: CityShard, city: str, kept: Collection[str]) -> None:
    shard.start_afresh(city)
    shard.drop_tables(city, kept=(*kept, *shard.spec.lasting))
    note(shard.head.withheld, city)
