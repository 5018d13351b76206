"""Seven processes on Apache Kafka and MongoDB, all on this machine: streams, freshness, reads and idling."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
import numpy as np
import polars as pl
import psutil
from pymongo import MongoClient, ReplaceOne

from benchmarks.measure import Figure, Row, Scale, once
from byway import Client
from byway.engine.frontier import covers, from_token
from byway.geo.cities import circle
from byway.sources.simulator import Simulation, simulate
from byway.v1.common_pb2 import Wait
from deploy.local.cluster import Cluster
from deploy.local.servers import Kafka, Mongo

_RATE, _BATCH, _ARRIVAL_S = 1_000, 100, 60
# Every fit reruns after this long, in place of the default 300 s, so that refits fall inside the measurement.
_REFIT_S = 30
_STREAM_BATCH, _PEER_PHOTOS = 10_000, 100_000
_TOPICS = (
    "maples",
    "temple",
    "cherry blossom",
    "river",
    "garden",
    "shrine",
    "bridge",
    "night",
    "moss",
    "snow",
)


@contextmanager
def deployed(scratch: Path, **env: str) -> Iterator[tuple[Cluster, Mongo, Client]]:
    with (
        Kafka(scratch / "kafka") as kafka,
        Mongo(scratch / "mongo") as mongo,
        Cluster(kafka.address, mongo.uri, scratch, env) as cluster,
        Client(cluster.address) as client,
    ):
        client.add_city("Kyoto")
        yield cluster, mongo, client


def fill(client: Client, simulation: Simulation, photos: pl.DataFrame) -> None:
    client.send("users", simulation.users)
    client.send("friendships", simulation.friendships)
    client.send("photos", photos)
    rest_fully(client)


def rest_fully(client: Client) -> None:
    """Waits for the slow fits too, and for the readable documents to be written."""
    client.wait(settled=True)
    client.users("Kyoto", limit=1, all_methods=True)
    before = None
    while before != (before := [each.freshness.updated_at for each in client.status()]):
        time.sleep(1)


def stream(scratch: Path, scale: Scale, seed: int) -> Iterator[Row]:
    simulation = simulate(scale.photos, scale.people, scale.friendships, seed)
    first, rest = simulation.photos.head(scale.photos // 20), simulation.photos.slice(scale.photos // 20)
    with deployed(scratch) as (_, mongo, client), MongoClient(mongo.uri, w=1) as server:
        fill(client, simulation, first)
        byway_s = once(list, client.stream_photos(rest.iter_slices(_STREAM_BATCH))) + once(client.wait)
        rest_fully(client)
        stored = client.sources()["photos"].sum() - first.height
        # The peer gets the easier job: few enough photos to stay in MongoDB's cache, and no wait for the
        # journal.
        sample, peer_s = rest.head(_PEER_PHOTOS), 0.0
        for batch in sample.iter_slices(_STREAM_BATCH):
            documents = ({k: v for k, v in row.items() if v is not None} for row in batch.to_dicts())
            writes = [ReplaceOne({"_id": each["photo_id"]}, each, upsert=True) for each in documents]
            peer_s += once(server.peer.photos.bulk_write, writes, False)
        agrees = (stored, server.peer.photos.count_documents({})) == (rest.height, sample.height)
    work = f"Stream to applied results: {rest.height:,} photos, {rest.height / byway_s:,.0f} a second"
    peer = f"pymongo upserts, {sample.height / peer_s:,.0f} a second"
    yield Row(work, byway_s, peer, peer_s * rest.height / sample.height, 3, agrees, "every photo is stored")


def standing_city(scratch: Path, scale: Scale, seed: int) -> Iterator[Row | Figure]:
    simulation = simulate(scale.photos + 100, scale.people, scale.friendships, seed)
    with deployed(scratch) as (cluster, _, client):
        fill(client, simulation, simulation.photos.head(scale.photos))
        yield from _reads(cluster, client)
        yield _one_photo(client, simulation.photos.tail(100))


def _reads(cluster: Cluster, client: Client) -> Iterator[Figure]:
    def slowest(ask: Callable[[int], object], count: int = 300) -> float:
        ask(count)
        return 1000 * np.percentile([once(ask, number) for number in range(count)], 99)

    people = client.users("Kyoto")["user_id"].sample(301, seed=0)
    spots = client.spots("Kyoto")["spot_id"].sample(301, with_replacement=True, seed=0)
    topics = [*_TOPICS, *client.topics("Kyoto", limit=100)["text"]]
    topics = list(dict.fromkeys(topics))
    yield Figure(
        "Read, p99: spots",
        slowest(lambda n: client.spots("Kyoto", limit=20, offset=n, wait="none")),
        "ms",
        20,
    )
    yield Figure(
        "Read, p99: one person", slowest(lambda n: client.user("Kyoto", people[n], wait="none")), "ms", 20
    )
    new_topic = slowest(lambda n: client.spots("Kyoto", topics[n], limit=20, wait="none"), len(topics) - 1)
    yield Figure("Read, p99: a topic not asked before", new_topic, "ms", 200)
    yield Figure(
        "Read, p99: one spot in full", slowest(lambda n: client.spot("Kyoto", spots[n], wait="none")), "ms"
    )
    yield Figure(
        "Read, p99: alternatives",
        slowest(lambda n: client.alternatives("Kyoto", spots[n], wait="none")),
        "ms",
    )
    with httpx.Client(base_url=cluster.http, trust_env=False) as http:
        over_http = slowest(
            lambda n: http.get(
                "/api/cities/kyoto/spots", params={"limit": 20, "offset": n}
            ).raise_for_status()
        )
    yield Figure("Read, p99: spots over HTTP", over_http, "ms")


def _idle_percent(cluster: Cluster) -> float:
    processes = [psutil.Process(replica.pid) for [replica] in cluster.processes.values()]
    for process in processes:
        process.cpu_percent()
    time.sleep(10)
    return sum(process.cpu_percent() for process in processes)


def _one_photo(client: Client, photos: pl.DataFrame) -> Row:
    [kyoto] = client.cities()
    photos = photos.filter(kyoto.contains(photos["lat"].to_numpy(), photos["lon"].to_numpy())).head(21)
    seconds = []
    for photo in photos.iter_slices(1):
        time.sleep(0.5)  # So that it arrives alone, and waits for no round.
        seconds.append(once(lambda one: client.wait(client.send("photos", one).token), photo))
    applied_s = np.median(seconds)
    owners = client.users("Kyoto", wait="none").join(photos, on="user_id", how="semi")
    time.sleep(3)  # What the photos say of other people comes in a pause, before any fit.
    everyone = client.users("Kyoto", wait="none")
    assert not client.freshness.settled
    rest_fully(client)
    whole_s = once(
        lambda: (
            client.rebuild(),
            client.users("Kyoto", limit=1, all_methods=True),
            client.wait(settled=True),
        )
    )
    both = pl.concat([owners, everyone]).join(client.users("Kyoto"), on="user_id")
    # A new fit moves a few people far more than the rest: see "Applied and settled" in docs/reliability.md.
    gaps = (both["authority"] - both["authority_right"]).abs()
    return Row(
        "One new photo applied (median)",
        applied_s,
        "`byway rebuild`",
        whole_s,
        50,
        gaps.mean() < 0.0005 and gaps.max() < 0.03,
        f"authority differs by {gaps.mean():.5f} on average, and {gaps.max():.4f} at most",
    )


def freshness(scratch: Path, scale: Scale, seed: int) -> Iterator[Figure]:
    simulation = simulate(scale.photos + _RATE * _ARRIVAL_S, scale.people, scale.friendships, seed)
    for partitions, name in (("4", "4 partitions (the default)"), ("1", "1 partition")):
        settings = {"BYWAY_PARTITIONS": partitions, "BYWAY_SETTLE_MAX_AGE_S": str(_REFIT_S)}
        with deployed(scratch / partitions, **settings) as (_, _, client):
            fill(client, simulation, simulation.photos.head(scale.photos))
            delays = _delays(client, simulation.photos.slice(scale.photos))
        work, calm = f"{_RATE:,} photos a second, {name}", delays[: (_REFIT_S - 2) * _RATE // _BATCH]
        yield Figure(f"{work}: median", np.median(delays), "s", 0.3)
        yield Figure(f"{work}: p99 before the refits", np.percentile(calm, 99), "s")
        yield Figure(f"{work}: p99", np.percentile(delays, 99), "s", 1)


def _delays(client: Client, photos: pl.DataFrame) -> list[float]:
    """Batches leave on a fixed schedule.

    A reader notes when each one shows in the spots, which follow authority.
    """
    pending: deque[tuple[float, str]] = deque()

    def send(batch: pl.DataFrame) -> None:
        token = client.send("photos", batch).token
        pending.append((time.perf_counter(), token))

    def arrive() -> None:
        began = time.perf_counter()
        with ThreadPoolExecutor(16) as senders:
            for number, batch in enumerate(photos.iter_slices(_BATCH)):
                time.sleep(max(0, began + number * _BATCH / _RATE - time.perf_counter()))
                senders.submit(send, batch)

    delays = []
    with ThreadPoolExecutor(1) as clock:
        arriving = clock.submit(arrive)
        while pending or not arriving.done():
            if not pending:
                time.sleep(0.005)
                continue
            shown = client.spot_list("Kyoto", limit=20, wait=Wait(token=pending[0][1])).about.freshness.token
            while pending and covers(from_token(shown), from_token(pending[0][1])):
                delays.append(time.perf_counter() - pending.popleft()[0])
    assert len(delays) == photos.height // _BATCH, "A batch was not acknowledged."
    return delays


def many_cities(scratch: Path, scale: Scale, seed: int) -> Iterator[Figure]:
    """The same photos into Kyoto, alone and among 199 more cities that have no photos or seeds."""
    simulation = simulate(scale.photos // 10, scale.people, scale.friendships, seed)
    for count in (1, 200):
        with deployed(scratch / str(count)) as (cluster, _, client):
            for number in range(count - 1):
                client.add_city(circle(f"Town {number}", -60, number - 100, 10))
            client.wait(settled=True)
            began = time.perf_counter()
            for kind in ("users", "friendships", "photos"):
                client.send(kind, getattr(simulation, kind))
            client.wait(settled=True)
            yield Figure(
                f"{count} tracked: the graph and {simulation.photos.height:,} photos settled",
                time.perf_counter() - began,
                "s",
            )
            rest_fully(client)
            memory = sum(
                psutil.Process(replica.pid).memory_info().rss for [replica] in cluster.processes.values()
            )
            yield Figure(f"{count} tracked: memory of the seven processes", memory / 1e9, "GB")
            yield Figure(f"{count} tracked: idle share of one core", _idle_percent(cluster), "%")
