"""Asks an Overpass server for a city's places, in one query."""

from importlib.metadata import version
from pathlib import Path

import httpx

from byway.core.records.routing import surroundings
from byway.errors import InvalidInput, Unavailable
from byway.geo.cities import City
from byway.sources.osm import SOURCES

# The public servers ask for less than 1 GB a day from each user.
MAX_RADIUS_KM = 60
MAX_ANSWER_BYTES = 1 << 30
NEXT_STEP = (
    "Try again in a few minutes, name another server in BYWAY_OVERPASS_URL, or import an extract from "
    f"{SOURCES} with `byway import --places FILE`."
)
_QUERY_TIMEOUT_S = 300
_BUSY = {429: "has had too many requests from this address", 504: "is too busy"}

# Plain shops, offices, everyday services and minor streets are most of a city's named objects, and are
# seldom what a photo shows.
_WHOLE_KEYS = (
    *("tourism", "historic", "leisure", "natural", "man_made", "building", "bridge", "waterway", "water"),
    *("aeroway", "aerialway", "place", "landuse", "heritage"),
)
_EVERYDAY = (
    "atm|bank|bicycle_parking|bicycle_rental|car_rental|car_sharing|car_wash|charging_station|dentist|"
    "doctors|driving_school|fast_food|fuel|parcel_locker|parking|parking_entrance|pharmacy|post_box|"
    "post_office|recycling|taxi|vending_machine|veterinary"
)
_CHOICES = (
    *(f"[{key}]" for key in _WHOLE_KEYS),
    f'[amenity][amenity!~"^({_EVERYDAY})$"]',
    '[highway~"^(primary|secondary|tertiary|pedestrian|living_street|steps)$"]',
    '[railway~"^(station|halt|funicular|narrow_gauge|miniature|preserved)$"]',
    '[shop~"^(mall|department_store)$"]',
    "[barrier][wikidata]",
    "[route=ferry]",
)


def query(city: City) -> str:
    if city.radius_m > MAX_RADIUS_KM * 1000:
        raise InvalidInput(
            f"{city.name} reaches {city.radius_m / 1000:.0f} km from its centre, and the limit for "
            f"Overpass is {MAX_RADIUS_KM} km. Get an extract from {SOURCES}, and import it with --places."
        )
    statements = (
        # Other relations, such as a whole river, would bring their every member from far outside.
        *(f"{what}[name]{choice}" for choice in _CHOICES for what in ("nw", "rel[type=multipolygon]")),
        'way["bridge:name"]',
        'rel[name][boundary=administrative][admin_level~"^(8|9|1[0-5])$"]',
        'rel[name][boundary~"^(national_park|protected_area)$"]',
    )
    box = ",".join(f"{edge:.5f}" for edge in surroundings(city).bounds)
    union = "".join(f"  {statement};\n" for statement in statements)
    return f"[out:json][timeout:{_QUERY_TIMEOUT_S}][bbox:{box}];\n(\n{union});\nout geom qt;\n"


def download(url: str, text: str, target: Path) -> None:
    """Writes the answer to a query to `target`. It may yet be an error page, or incomplete."""
    headers = {"User-Agent": f"Byway/{version('byway')} (byway places --fetch)"}
    # The server may hold a query in its queue, and says nothing while it works.
    timeout = httpx.Timeout(_QUERY_TIMEOUT_S + 60, connect=30)
    try:
        with httpx.stream("POST", url, data={"data": text}, headers=headers, timeout=timeout) as answer:
            if (status := answer.status_code) != httpx.codes.OK:
                raise Unavailable(f"Overpass {_BUSY.get(status, 'did not take the query')} (HTTP {status}).")
            with target.open("wb") as file:
                for chunk in answer.iter_bytes():
                    file.write(chunk)
                    if file.tell() > MAX_ANSWER_BYTES:
                        raise Unavailable(f"Overpass's answer is over {MAX_ANSWER_BYTES >> 20:,} MB.")
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        cause = str(error).rstrip(".") or type(error).__name__
        raise Unavailable(f"Overpass cannot be reached, or broke off its answer: {cause}.") from None
