"""Small invented towns, as the photo and place records that a client sends."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache
from itertools import count
from types import SimpleNamespace
from unittest.mock import patch

import polars as pl
import shapely

from byway import Client, analyze
from byway.assembly.embedded import for_services
from byway.core.records.fields import conform
from byway.engine.reading.progress import Progress
from byway.geo.cities import circle
from byway.geo.grid import distance_m, unproject
from byway.settings import Settings
from tests.deploy.waiting import eventually

TOWN = circle("Testville", 48.0, 11.0, 20, "UTC")
CITY = TOWN.name
ADMIN_TOKEN, READER_TOKEN = "the-admin-token-of-testville", "the-reader-token-of-testville"
LOCALS = [f"local{number}" for number in range(40)]
VISITORS = [f"visitor{number}" for number in range(60)]


def point(east_m, north_m=0):
    lat, lon = unproject([east_m, north_m], (TOWN.lat, TOWN.lon))
    return float(lat), float(lon)


def shots(people, east_m, north_m=0, when="2020-06-15T12:00", **fields):
    """One photo for each person, a few metres apart. Text fields may hold `{user}`."""
    seconds = int(datetime.fromisoformat(when).replace(tzinfo=UTC).timestamp())
    rows = []
    for number, user in enumerate(people):
        lat, lon = point(east_m + 6 * (number % 4), north_m + 6 * (number // 4 % 4))
        row = {"user_id": user, "photo_id": f"{east_m}/{north_m}/{when}", "taken_at": seconds, "clock": 0}
        own = {
            name: value.format(user=user) if isinstance(value, str) else value
            for name, value in fields.items()
        }
        rows.append(row | {"lat": lat, "lon": lon} | own)
    return conform("photos", pl.DataFrame(rows))


def strolls(people, east_m, north_m=0, when="2019-01-05T12:00", **fields):
    """The same over a whole year, so that they make no event."""
    days = pl.int_range(pl.len()) * 137 % 360
    return shots(people, east_m, north_m, when, **fields).with_columns(pl.col("taken_at") + days * 86_400)


def check_ins(people, east_m, north_m=0, **fields):
    """The same at one exact point."""
    lat, lon = point(east_m, north_m)
    return strolls(people, east_m, north_m, **fields).with_columns(lat=lat, lon=lon)


def place(name, east_m, north_m=0, tags=None, *, square_m=0, line_m=0, names=None, **fields):
    """A place's record: a point, an outline `square_m` wide around it, or a line from west to east."""
    lat, lon = point(east_m, north_m)
    half_m = (square_m or line_m) / 2
    south, west = point(east_m - half_m, north_m - square_m / 2)
    north, east = point(east_m + half_m, north_m + square_m / 2)
    shape = (
        shapely.box(west, south, east, north) if square_m else shapely.linestrings([west, east], [lat, lat])
    )
    row = {"name": name, "lat": lat, "lon": lon, "tags": tags, "names": names and json.dumps(names)}
    geometry = shapely.to_wkt(shape, rounding_precision=6) if half_m else None
    return conform("places", pl.DataFrame([row | {"geometry": geometry} | fields]))


def analysed(photos, places=()):
    """`analyze()` on lists of records, knowing who is local. `places` may be a dict of lists by source."""
    sources = places if isinstance(places, dict) else {"default": places}
    authority = dict.fromkeys(LOCALS, 0.95) | dict.fromkeys(VISITORS, 0.05)
    mapped = {source: pl.concat(records) for source, records in sources.items() if records}
    return analyze(pl.concat(photos), [TOWN], places=mapped or None, authority=authority)


@cache
def townsfolk():
    """Locals who photograph the common all year, and visitors who see the cathedral in one summer week."""
    months = [
        f"{year}-{month:02}-0{1 + month % 7}T09:00" for year in (2018, 2019, 2020) for month in range(1, 13)
    ]
    common = [shots(LOCALS, -3000, when=month, tags="Long Meadow") for month in months]
    church = {"tags": "Old Cathedral;church"}
    cathedral = [
        shots(VISITORS[n::3], 3000, when=f"{2018 + n}-0{6 + n}-15T12:00", **church) for n in range(3)
    ]
    return pl.concat([*common, *cathedral, shots(LOCALS[:4], 3000, **church)])


def stock(client, *photos, places=()):
    client.add_city(TOWN)
    assert not places or not client.send("places", pl.concat(places)).rejected
    assert not client.send("photos", pl.concat([townsfolk(), *photos])).rejected
    return client


def at(spots, east_m, north_m=0, within_m=100):
    """The listed spots or cells around a point."""
    gaps_m = distance_m(spots["lat"].to_numpy(), spots["lon"].to_numpy(), *point(east_m, north_m))
    return spots.filter(gaps_m < within_m)


def only(spots, east_m, north_m=0, within_m=100):
    """The one listed spot around a point."""
    [row] = at(spots, east_m, north_m, within_m).to_dicts()
    return SimpleNamespace(**row)


def with_known_secret(folder, secret=b"a sixteen-letter"):
    """Makes a data folder whose readers get the same noise in every run."""
    with patch("secrets.token_bytes", return_value=secret), Client(data_dir=folder) as client:
        client.cities()
    return folder


def _services(folder, port=0, **settings):
    tokens = {"admin_token": ADMIN_TOKEN, "reader_token": READER_TOKEN}
    return for_services(Settings(data_dir=folder, **tokens, **settings), port)


@contextmanager
def serving(folder, port=0, **settings):
    """A server on loopback that scores unasked. Yields its address."""
    with _services(folder, port, **settings) as contact:
        yield contact.address


@contextmanager
def served_town(folder, *photos, places=(), **settings):
    with (
        _services(with_known_secret(folder), **settings) as contact,
        Client(contact.address, ADMIN_TOKEN) as admin,
        Client(contact.address, READER_TOKEN) as reader,
    ):
        stock(admin, *photos, places=places)
        yield SimpleNamespace(address=contact.address, admin=admin, reader=reader, node=contact.process._node)


@contextmanager
def streaming(town):
    """Strangers' photos come ten times a second. The block begins once the city is busy."""
    stop = threading.Event()

    def stream():
        for number in count():
            town.admin.send("photos", shots([f"passer{number}"], 3000))
            if stop.wait(0.1):
                return

    def busy(service):
        return any(head.busy for head in Progress(town.node, service).heads())

    town.admin.wait(settled=True)
    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(stream)
        try:
            eventually(lambda: busy("spot") and busy("ensemble"))
            yield
        finally:
            stop.set()
        sending.result()
