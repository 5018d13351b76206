"""The town that the gateway's tests show, and a gateway to show it with."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from itertools import product

import polars as pl

from byway.gateway.remote_questions import RemoteQuestions
from byway.gateway.web import listen, serving_http
from tests.spot.towns import LOCALS, TOWN, VISITORS, place, point, shots, stock

CITY = f"api/cities/{TOWN.id}"
MARKUP = "</script><img src=x onerror=alert(1)>"
FORMULA = "=HYPERLINK(1)"
SCRIPT = "javascript:alert(1)"
# Four people's courtyard, and two people's word, month and year at the pond.
COURTYARD, SECRETS = (0, -4000), ("courtyard", "rendezvous")
CREDIT = "© OpenStreetMap contributors"


def furnish(client, *more):
    garden = {"tags": "Maple Garden;maple", "when": "2019-11-10T10:00"}
    link = {
        "url": "https://photos.example/{user}",
        "thumbnail_url": "https://photos.example/{user}.gif",
        "license": "CC BY 2.0",
        "author": "Photographer {user}",
    }
    chapel = {"title": MARKUP, "tags": "Hill Chapel;church"} | link
    visits = product(range(5, 11), range(6))
    stock(
        client,
        shots(LOCALS[:13], 0, 2000, title="Red leaves", **garden, **link),
        shots(LOCALS[13:20], 260, 2000, "2019-11-12T10:00", tags="Koi Pond;momiji", **link),
        shots(LOCALS[21:23], 260, 2000, "2011-02-12T10:00", tags=SECRETS[1]),
        # People linger and return here, which makes the chapel worth going to instead of the cathedral.
        *(
            shots(LOCALS[:12], 1500, -1500, f"2020-{month:02}-15T12:{minute}0", **chapel)
            for month, minute in visits
        ),
        shots(LOCALS[20:30] + VISITORS[:2], -1500, -1500, "2020-04-15T12:00", tags=FORMULA, url=SCRIPT),
        shots(LOCALS[:4], *COURTYARD, tags=SECRETS[0], title=SECRETS[0], **link),
        *more,
    )
    places = {"Maple Garden": point(0, 2000), "Koi Pond": point(260, 2000), "Old Cathedral": point(3000)}
    places |= {MARKUP: point(1500, -1500), FORMULA: point(-1500, -1500)}
    client.send("places", [{"name": name, "lat": lat, "lon": lon} for name, (lat, lon) in places.items()])
    client.wait(settled=True)
    return client


def map_places(client, source, photo_source):
    """North of the town: a park with a fountain as its part, a museum within it, and their district."""
    park = {
        "names": {"en": "City Park", "zh-Hant": "城市公園"},
        "website": "https://park.example/",
        "wikipedia": "de:Stadtpark (Testville)?",
        "opening_hours": f"Mo-Su 06:00-22:00 {MARKUP}",
    }
    places = [
        place("Stadtpark", 0, 6000, "leisure=park", square_m=1000, **park),
        place("Froschbrunnen", -300, 6000, "amenity=fountain"),
        place("Uhrenmuseum", 300, 6000, "tourism=museum", square_m=80),
        place("Nordstadt", 0, 6000, "place=suburb", square_m=1800),
    ]
    client.send("places", pl.concat(places), source=source)
    photos = [
        shots(LOCALS[:15], -300, 6000, "2020-06-20T12:00"),
        shots(LOCALS[:25], 300, 6000, "2020-06-20T13:00", title="Uhrenmuseum"),
    ]
    client.send("photos", pl.concat(photos), source=photo_source, different_people=True)


@contextmanager
def gateway(client, **settings):
    """Gives the address of an HTTP gateway that calls the services as an admin."""
    chosen = client.settings.model_copy(update={"basemap": "off"} | settings)
    questions = RemoteQuestions(lambda _: client.remote)
    with listen("127.0.0.1", 0) as listener, serving_http(chosen, questions, listener) as address:
        yield address


@contextmanager
def running(*arguments):
    """Gives the address that the command prints. Ctrl-C must then end it cleanly."""
    command = [sys.executable, "-m", "byway", *arguments, "--port", "0", "--no-browser"]
    environment = os.environ | {"BYWAY_BASEMAP": "off"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            yield process.stdout.readline().strip()
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
        finally:
            process.kill()
