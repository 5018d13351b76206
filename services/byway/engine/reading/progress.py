"""How far a worker has got, read from its heads in the store, and waiting for it to get further."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import compress, takewhile

from byway.core.arrays.keys import city_partition
from byway.core.model import MAIN
from byway.engine.bus.log import Outgoing
from byway.engine.commit.gaps import what_is_missing
from byway.engine.commit.heads import Head
from byway.engine.frontier import Frontier, covers, earliest, from_token, latest, to_token
from byway.engine.node import Node
from byway.engine.scheduling.city_head import WHOLE, CityHead, DueFit, Failure
from byway.engine.scheduling.plan import Fit, lanes_within
from byway.engine.store.encoding import FORMAT
from byway.errors import BywayError, InvalidInput, Lagging, NotReady, Unavailable
from byway.rpc.call import Call
from byway.topology import CITIES, INPUT, SERVICES, WORKERS
from byway.v1.common_pb2 import Freshness, Wait
from byway.v1.events_pb2 import Facts, Settle
from byway.v1.internal_pb2 import GetProgressRequest
from byway.v1.internal_pb2_grpc import InternalServiceStub

_FIRST_LOOK_S, _LAST_LOOK_S = 0.02, 0.25
# A request to settle is repeated in case a shard has restarted. Each costs every city worker a commit.
_FIRST_RESEND_S, _LAST_RESEND_S = 0.5, 4.0
# Kept back from a deadline, to find out who is lagging and say so.
_DIAGNOSIS_S = 1.0


class Progress:
    def __init__(self, node: Node, worker: str) -> None:
        self.node, self.worker = node, worker
        self.service = WORKERS[worker].service
        self._by_city = WORKERS[worker].topic == CITIES

    def heads(self, partition: int | None = None) -> list[Head]:
        """Every shard's head or, of a worker that is sharded by city, only that of `partition` if given."""
        count = self.node.partitions
        heads = {str(n): {"_id": str(n), "frontier": [0] * count} for n in self._shards(partition)}
        for found in self.node.store.get(f"{self.worker}.heads", list(heads)):
            heads[found["_id"]] |= found
        return [(CityHead if self._by_city else Head).model_validate(each) for each in heads.values()]

    def head(self, shard: str) -> Head:
        return next(head for head in self.heads(int(shard)) if head.id == shard)

    def reach(self, frontier: Sequence[int], patience_s: float, partition: int | None = None) -> list[Head]:
        """The heads once they cover `frontier`, or as they are when patience runs out."""
        for heads in self.looks(time.monotonic() + patience_s, partition, frontier):
            if not frontier or covers(shards_frontier(heads), frontier):
                break
        return heads

    def looks(self, until: float, partition: int | None, wanted: Sequence[int] = ()) -> Iterator[list[Head]]:
        """Reads heads at once, then after each of their commits in this process or a growing pause.

        While a shard in this process is known to be short of `wanted`, it reads them seldom.
        """
        pause_s, commits, shards = _FIRST_LOOK_S, self.node.commits, self._shards(partition)
        while True:
            if wanted:
                commits.await_reached(
                    self.worker, shards, wanted, min(_LAST_LOOK_S, until - time.monotonic())
                )
            count = commits.count
            yield self.heads(partition)
            if (left_s := until - time.monotonic()) <= 0 or self.node.stopping.is_set():
                return
            commits.await_next(self.worker, shards, count, min(pause_s, left_s))
            pause_s = min(pause_s * 1.2, _LAST_LOOK_S)

    def unreadable(self, heads: Sequence[Head], cities: Sequence[str] = ()) -> dict[str, str]:
        """By city, why its tables cannot be read until it is scored again. Newer results are refused.

        A head of people names no city, so it stands for all of `cities`.
        """
        revision, reasons = self.node.revisions.get(self.worker, 1), {}
        if not self._by_city and any(head.is_before(revision, self.worker) for head in heads):
            return dict.fromkeys(cities, f"The {self.service} service has not caught up with an upgrade.")
        for head in _of_cities(heads):
            since = dict.fromkeys(head.withheld, "it failed")
            since |= dict.fromkeys(head.outdated_for(revision, self.worker), "Byway was upgraded")
            for city, event in since.items():
                reasons[city] = (
                    f"The {self.service} service has not rescored {head.cities[city].name} since {event}."
                )
        return reasons

    def target(self, wait: Wait) -> Frontier:
        if wait.token == "latest" or (wait.settled and not wait.token):
            return self.node.bus.ends(INPUT)
        return from_token(wait.token, self.node.partitions) if wait.token else [0] * self.node.partitions

    def if_busy(self, wait: Wait, target: Frontier) -> Frontier | None:
        """The part of `target` that must be settled even in a busy city, or None for all."""
        return earliest([target, self.target(Wait(token=wait.own_token))]) if wait.unless_busy else None

    def wait(
        self,
        call: Call,
        target: Frontier,
        lane: str | None = None,
        city: str | None = None,
        in_cities: bool = True,
        if_busy: Frontier | None = None,
    ) -> list[Head]:
        """The heads once `target` is applied and, with a `lane`, settled: in one city, or in all.

        If it fails in the one city, that is raised. Of all cities, those that fail are passed over. Without
        `in_cities`, so is each that is behind its shard.

        With `if_busy`, no more than that input need be settled in a city that writes keep coming to.
        """
        partition = None if city is None else city_partition(city, self.node.partitions)
        target = latest([target, self.node.rebuilt_at])
        left_s = call.deadline - time.monotonic()
        until = call.deadline - min(_DIAGNOSIS_S, left_s / 3)
        ask_at, resend_s, first_arrival = 0.0, _FIRST_RESEND_S, None
        for look, heads in enumerate(self.looks(until, partition, target)):
            behind, fits = _behind(heads, target, city), _unsettled(heads, target, lane, city)
            outdated = self.unreadable(heads).get(city or "", "")
            for each in (each for each in failures(heads, city) if covers(each.tried, target)):
                stuck = {fit for fit in fits if fit[0] == each.city and each.lane in (WHOLE, fit[1])}
                if city and (stuck or (each.lane == WHOLE and (behind or outdated))):
                    raise NotReady(each.problem)
                fits -= stuck
                behind -= {each.city} if each.lane == WHOLE else set()
            unsettled = {name for name, _ in fits}
            reached = covers(shards_frontier(heads), target) and not (behind and in_cities)
            if reached and not unsettled and not outdated:
                return heads
            if look == 0:
                self._check_issued(target)
            arrival = _last_arrival(heads, city)
            if reached and arrival and if_busy and not (outdated or _unsettled(heads, if_busy, lane, city)):
                # Only a later write shows that the stream has not just ended.
                if arrival != (first_arrival := first_arrival or arrival):
                    return heads
            elif reached and lane and unsettled and time.monotonic() > ask_at:
                ask_at, resend_s = time.monotonic() + resend_s, min(2 * resend_s, _LAST_RESEND_S)
                self._ask_to_settle(unsettled, lane, target)
            if not call.active():
                break
        if self.node.stopping.is_set():
            raise Unavailable(f"The {self.service} service is stopping. Try again.")
        lagging = (
            self.service if reached else self._first_lagging(target, (call.deadline - time.monotonic()) / 2)
        )
        late = f"The {lagging} service has not {'settled' if reached else 'applied'} these writes yet."
        raise Lagging(f"{outdated or late} Wait longer, or see `byway status`.")

    def freshness(self, heads: Sequence[Head], lane: str = MAIN, city: str | None = None) -> Freshness:
        frontier, monitor = applied(heads, city), self.node.monitor
        failed = any(each.lane == WHOLE for each in failures(heads, city))
        return Freshness(
            token=to_token(frontier),
            settled=not (failed or due_fits(heads, lane, city)),
            stale=bool(failed or monitor.problem or self.gap(heads)) or monitor.is_stale(frontier),
            updated_at=max(head.updated_at for head in heads),
        )

    def gap(self, heads: Sequence[Head]) -> str:
        return what_is_missing(self.worker, heads)

    def _shards(self, partition: int | None) -> Sequence[int]:
        if self._by_city and partition is not None:
            return [partition]
        return range(self.node.bus.partitions(WORKERS[self.worker].topic))

    def _check_issued(self, target: Frontier) -> None:
        with suppress(Unavailable):
            if not self.node.monitor.problem and not covers(self.node.bus.ends(INPUT), target):
                raise InvalidInput(
                    'This deployment has not issued that write token. Pass one from a receipt, or "latest".'
                )

    def _ask_to_settle(self, cities: set[str], lane: str, target: Frontier) -> None:
        notices = []
        for city in cities:
            facts = Facts(format=FORMAT, settle=Settle(city=city, lane=lane, frontier=target))
            partition = city_partition(city, self.node.partitions)
            notices.append(Outgoing(CITIES, partition, facts.SerializeToString()))
        self.node.bus.publish(notices)

    def _first_lagging(self, target: Frontier, timeout_s: float) -> str:
        def lags(service: str) -> bool:
            stub = self.node.peers[service].stub(InternalServiceStub, timeout_s, patience_s=0)
            with suppress(BywayError):
                token = stub.GetProgress(GetProgressRequest(service=service)).status.freshness.token
                return not covers(from_token(token), target)
            return True

        earlier = [name for name in takewhile(lambda name: name != self.service, WORKERS) if name in SERVICES]
        with ThreadPoolExecutor(len(SERVICES)) as pool:
            return next(compress(earlier, pool.map(lags, earlier)), self.service)


def shards_frontier(heads: Sequence[Head]) -> Frontier:
    """What is applied in every city that is not behind its shard."""
    return earliest(head.frontier for head in heads)


def applied(heads: Sequence[Head], city: str | None = None) -> Frontier:
    """What is applied in one city, or in all but those that fail."""
    frontiers = (
        frontier
        for head in _of_cities(heads)
        for name, frontier in head.behind.items()
        if name == city or (city is None and not head.failure_of(name))
    )
    return earliest([shards_frontier(heads), *frontiers])


def due_fits(heads: Sequence[Head], lane: str | None, city: str | None = None) -> list[DueFit]:
    lanes = lanes_within(lane) if lane else ()
    fits = (each for head in _of_cities(heads) for each in head.due_fits)
    return [each for each in fits if each.lane in lanes and city in (None, each.city)]


def failures(heads: Sequence[Head], city: str | None = None) -> list[Failure]:
    return [each for head in _of_cities(heads) for each in head.failures if city in (None, each.city)]


def cities_behind(heads: Sequence[Head]) -> dict[str, Frontier]:
    return {city: frontier for head in _of_cities(heads) for city, frontier in head.behind.items()}


def _behind(heads: Sequence[Head], target: Frontier, city: str | None) -> set[str]:
    return {
        name for name, at in cities_behind(heads).items() if city in (None, name) and not covers(at, target)
    }


def _unsettled(heads: Sequence[Head], target: Frontier, lane: str | None, city: str | None) -> set[Fit]:
    return {
        (each.city, each.lane) for each in due_fits(heads, lane, city) if not covers(each.through, target)
    }


def _last_arrival(heads: Sequence[Head], city: str | None) -> int | None:
    return next((head.busy[city] for head in _of_cities(heads) if city and city in head.busy), None)


def _of_cities(heads: Sequence[Head]) -> list[CityHead]:
    return [head for head in heads if isinstance(head, CityHead)]
