"""Pulls a city shard's inputs from the services before it, and notes what holds those up."""

from collections import defaultdict
from typing import TYPE_CHECKING

import polars as pl

from byway.core.arrays.rows import latest_rows, tombstones
from byway.engine.frontier import Frontier, earliest
from byway.engine.scheduling.city_head import Failure, note
from byway.engine.scheduling.plan import Fit
from byway.engine.store.encoding import decode
from byway.v1.internal_pb2 import ChangesRequest, ChangesResponse, Selection
from byway.v1.internal_pb2_grpc import InternalServiceStub

if TYPE_CHECKING:
    from byway.engine.scheduling.city_shard import CityShard

# How long a pull waits for a service upstream to catch up.
PATIENCE_S = 0.25
_PULL_TIMEOUT_S = 60.0


def pull_upstream(shard: CityShard, goal: Frontier) -> Frontier:
    """Records what changed, after a short wait for `goal`. Returns how far all is recorded."""
    head, schedule, tracked = shard.head, shard.schedule, set(shard.head.tracked)
    followed, answers = sorted(tracked.difference(head.unpulled)), []
    for service in shard.spec.upstream:
        answers.append(news := _pull(shard, service, followed, head.cursors.get(service, {}), goal))
        head.cursors[service] = {str(number): version for number, version in news.versions.items()}
        # No rows come for these, and the cursor has passed them.
        for city in news.unreadable:
            note(head.unpulled, city)
    reached = earliest([head.recorded, *(news.frontier for news in answers)])
    if whole := sorted(tracked.intersection(head.unpulled) - _behind(answers)):
        answers += [_pull(shard, service, whole, {}, []) for service in shard.spec.upstream]
    schedule.behind_upstream = _behind(answers) & tracked
    head.unpulled = [city for city in head.unpulled if city in schedule.behind_upstream]

    unsettled, failures = dict[Fit, Frontier](), dict[Fit, Failure]()
    for news in answers:
        for due in (due for due in news.unsettled if due.city in tracked):
            fit = due.city, due.lane
            unsettled[fit] = earliest([due.frontier, unsettled.get(fit, due.frontier)])
        for each in (each for each in news.failures if each.city in tracked):
            failure = Failure(city=each.city, lane=each.lane, problem=each.problem, tried=list(each.tried))
            failures.setdefault((each.city, each.lane), failure)
    schedule.upstream, schedule.failed_upstream = unsettled, failures
    return reached


def _behind(answers: list[ChangesResponse]) -> set[str]:
    return {city for news in answers for city in (*news.behind, *news.unreadable)}


def _pull(
    shard: CityShard, service: str, cities: list[str], since: dict[str, int], goal: Frontier
) -> ChangesResponse:
    request = ChangesRequest(service=service, partition=shard.number, cities=cities, frontier=goal)
    request.since.update({int(number): version for number, version in since.items()})
    tables = shard.spec.upstream[service]
    request.tables.extend(Selection(table=table, columns=columns) for table, columns in tables.items())
    request.patience_s = PATIENCE_S
    news, *pieces = shard.node.peers[service].stub(InternalServiceStub, _PULL_TIMEOUT_S).Changes(request)
    by_table = defaultdict(list)
    for piece in pieces:
        by_table[piece.city, piece.table].append(piece)
    for (city, table), parts in by_table.items():
        frames = [decode(p.rows).with_columns(origin=pl.lit(p.shard, pl.UInt8)) for p in parts if p.rows]
        # These shards sent all their rows, which take the place of those held from them.
        resets = [part.shard for part in parts if part.reset]
        if resets and (held := shard.ledgers.get(city, table).read()) is not None:
            frames = [tombstones(held.filter(pl.col("origin").is_in(resets))), *frames]
        if frames and (changed := latest_rows(frames)).height:
            shard.record(city, table, changed)
    return news
