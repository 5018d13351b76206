"""Reading under load, on the seven processes: many clients, writers and watchers, and MongoDB's documents."""

import asyncio
import random
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count
from pathlib import Path
from urllib.parse import urlencode

import grpc
import numpy as np
import polars as pl
from pymongo import MongoClient
from pymongo.database import Database

from benchmarks import traffic
from benchmarks.live import deployed, rest_fully
from benchmarks.measure import Figure, Scale
from benchmarks.traffic import Asked, Site
from byway import Client
from byway.sources.simulator import simulate
from byway.v1.ingest_pb2 import SendPhotosRequest
from byway.v1.records_pb2 import Photo
from byway.v1.spot_pb2 import ListSpotsRequest, WatchSpotsRequest

_CLIENTS = _WRITERS = 16
_CITY = "/api/cities/kyoto"
_TOPICS = 8
# One list in so many is around a point of its own, and so was never asked before.
_NEW_EVERY = 50
_READS_A_SECOND, _READING_S, _JOINING_S = 25, 20, 8
_GRPC_EVERY = 8  # of the watchers; the others take server-sent events
_SMALL_CITY, _SINGLE_PHOTOS = 20_000, 40_000
_RATE, _BATCH, _ARRIVAL_S, _LOOK_S = 1_000, 100, 30, 2


def reading_under_load(scratch: Path, scale: Scale, seed: int) -> Iterator[Figure]:
    small = min(_SMALL_CITY, scale.photos // 2)
    simulation = simulate(
        scale.photos + _SINGLE_PHOTOS + _RATE * _ARRIVAL_S, scale.people, scale.friendships, seed
    )
    photos, rng = simulation.photos, random.Random(seed)
    writes = single_photos(photos.slice(scale.photos, _SINGLE_PHOTOS))
    with deployed(scratch) as (cluster, mongo, client), MongoClient(mongo.uri) as server:

        def written_to(size: int, watchers: int) -> list[Figure]:
            work = f"Lists, topics and months in {size:,} photos, {_WRITERS} writers, {watchers:,} watchers"
            return asyncio.run(beside_writers(work, cluster.http, client, writes, watchers, rng))

        first = np.random.default_rng(seed).permutation(scale.photos) < small
        client.send("places", simulation.places)
        client.send("photos", photos.head(scale.photos).filter(first))
        rest_fully(client)
        for watchers in (64, 1000):
            yield from written_to(small, watchers)
        client.send("users", simulation.users)
        client.send("friendships", simulation.friendships)
        client.send("photos", photos.head(scale.photos).filter(~first))
        rest_fully(client)
        yield from asyncio.run(many_clients(cluster.http, client, rng))
        yield from documents_behind(client, server[cluster.namespace], photos.tail(_RATE * _ARRIVAL_S))
        yield from written_to(scale.photos, 64)


def _filters(client: Client) -> list[dict]:
    """The whole city, and then its main topics and the months in turn."""
    topics = [{"topic": text} for text in client.topics("Kyoto", limit=_TOPICS, wait="none")["text"]]
    months = [{"month": month} for month in range(1, 13)]
    return [
        {},
        *(each for pair in zip(topics, months, strict=False) for each in pair),
        *months[len(topics) :],
    ]


def _list(**fields: object) -> str:
    return f"{_CITY}/spots?{urlencode(fields | {'limit': 20})}"


def _p99_ms(asked: list[Asked]) -> float:
    return 1000 * np.percentile([each.seconds for each in asked], 99, method="higher")


def _delays(work: str, asked: list[Asked], target_ms: float) -> Iterator[Figure]:
    yield Figure(f"{work}: median", 1000 * np.median([each.seconds for each in asked]), "ms")
    yield Figure(f"{work}: p99", _p99_ms(asked), "ms", target_ms)
    for kept, name in ((True, "kept"), (False, "not kept")):
        if part := [each for each in asked if each.kept == kept]:
            yield Figure(f"{work}: p99 of the {len(part) / len(asked):.0%} {name}", _p99_ms(part), "ms")


async def many_clients(address: str, client: Client, rng: random.Random) -> list[Figure]:
    [kyoto], site, filters = client.cities(), Site(address), _filters(client)
    usual = [_list(**each, offset=offset) for offset in (0, 20, 40) for each in filters]

    def nearby() -> str:
        return _list(near=f"{rng.gauss(kyoto.lat, 0.02):.6f},{rng.gauss(kyoto.lon, 0.02):.6f}")

    for path in usual:
        await site.get(path)
    popular = traffic.by_popularity(usual, rng)
    mixed = (next(popular) if number % _NEW_EVERY else nearby() for number in count())
    work, figures = f"Lists over HTTP, {_CLIENTS} clients", []
    for name, paths, seconds, target in (
        (f"1 in {_NEW_EVERY} new", mixed, 10, 2000),
        ("none new", popular, 4, None),
        ("all new", iter(nearby, None), 4, None),
    ):
        began = time.perf_counter()
        asked = await traffic.back_to_back(site, paths, _CLIENTS, seconds)
        rate = len(asked) / (time.perf_counter() - began)
        figures.append(Figure(f"{work}, {name}", rate, "a second", target, least=True))
        if target:
            figures += _delays(f"{work}, {name}", asked, 30)
    site.close()
    return figures


def single_photos(photos: pl.DataFrame) -> Iterator[SendPhotosRequest]:
    taken_at = pl.from_epoch("taken_at").dt.to_string("%Y-%m-%dT%H:%M:%S")
    tags = pl.col("tags").str.split(";")
    rows = photos.select("user_id", "photo_id", "lat", "lon", "accuracy", "title", taken_at, tags)
    return (SendPhotosRequest(photos=[Photo(**row)]) for row in rows.iter_rows(named=True))


async def beside_writers(
    work: str,
    address: str,
    client: Client,
    writes: Iterator[SendPhotosRequest],
    watchers: int,
    rng: random.Random,
) -> list[Figure]:
    """The watchers come one by one while the writers run, and so begin at different versions.

    Each list has been asked for once before.
    """
    site, filters, heard = Site(address), _filters(client), Counter[int]()
    for each in filters:
        await site.get(_list(**each))
    sent = count()
    counted = (request for request, _ in zip(writes, sent, strict=False))
    async with grpc.aio.insecure_channel(client.remote.address) as channel, asyncio.TaskGroup() as group:
        began = time.perf_counter()
        tasks = [group.create_task(traffic.write(channel, counted)) for _ in range(_WRITERS)]
        for number, watched in enumerate(rng.choices(filters[:4], [8, 2, 1, 1], k=watchers)):
            hear = partial(heard.update, [number])
            if number % _GRPC_EVERY:
                watching = site.watch(f"{_CITY}/events?{urlencode(watched)}", hear)
            else:
                query = ListSpotsRequest(city="kyoto", as_reader=True, **watched)
                watching = traffic.watch_grpc(channel, WatchSpotsRequest(query=query), hear)
            tasks.append(group.create_task(watching))
            await asyncio.sleep(began + _JOINING_S * number / watchers - time.perf_counter())
        while len(heard) < watchers:
            await asyncio.sleep(0.1)
        paths = traffic.by_popularity([_list(**each) for each in filters], rng)
        before = heard.total()
        asked = await traffic.on_schedule(site, paths, _READS_A_SECOND, _READING_S)
        rate = next(sent) / (time.perf_counter() - began)
        for task in tasks:
            task.cancel()
    site.close()
    ages = [each.age_s for each in asked if each.body]
    return [
        *_delays(work, asked, 100),
        Figure(
            f"{work}: p99 of plain lists", _p99_ms([each for each in asked if each.path == _list()]), "ms"
        ),
        Figure(f"{work}: age of the answers, median", np.median(ages), "s"),
        Figure(f"{work}: age of the answers, at most", max(ages), "s"),
        Figure(f"{work}: photos written", rate, "a second"),
        Figure(f"{work}: updates to each watcher", (heard.total() - before) / watchers, "messages"),
    ]


def documents_behind(client: Client, database: Database, photos: pl.DataFrame) -> Iterator[Figure]:
    """Compares each person's and place's count of photos with what the API gave at earlier looks."""

    def arrive() -> None:
        began = time.perf_counter()
        with ThreadPoolExecutor(_WRITERS) as senders:
            sending = []
            for number, batch in enumerate(photos.iter_slices(_BATCH)):
                time.sleep(max(0, began + number * _BATCH / _RATE - time.perf_counter()))
                sending.append(senders.submit(client.send, "photos", batch))
        assert sum(each.result().accepted for each in sending) == photos.height

    tables = {
        "ensemble.scores": ("user_id", {}, lambda: client.users("Kyoto", wait="none")),
        "spot.spots": ("spot_id", {"level": -1}, lambda: client.spots("Kyoto", wait="none")),
    }
    looks, worst_s = {name: [] for name in tables}, dict.fromkeys(tables, 0.0)
    with ThreadPoolExecutor(1) as clock:
        arriving = clock.submit(arrive)
        while not arriving.done():
            began = time.perf_counter()
            for name, (key, where, ask) in tables.items():
                counts = dict(ask().select(key, "photos").iter_rows())
                looks[name].append((time.perf_counter(), counts))
                found = database[name].find({"group": "kyoto"} | where, {key: 1, "photos": 1, "_id": 0})
                stored = {each[key]: each["photos"] for each in found}
                worst_s[name] = max(worst_s[name], _behind_s(looks[name], stored))
            time.sleep(max(0, began + _LOOK_S - time.perf_counter()))
        arriving.result()
    for name, seconds in worst_s.items():
        assert looks[name][0][1] != looks[name][-1][1], f"No photo reached {name} while it was measured."
        yield Figure(f"`{name}` at {_RATE:,} photos a second: furthest behind, at most", seconds, "s", 10)


def _behind_s(looks: list[tuple[float, dict[str, int]]], stored: dict[str, int]) -> float:
    """The time since the last look whose counts the documents have reached, for the one furthest behind."""
    now, lacking = looks[-1][0], list(looks[-1][1])
    for at, counts in reversed(looks):
        if not (lacking := [key for key in lacking if counts.get(key, 0) > stored.get(key, 0)]):
            return now - at
    return now - looks[0][0]
