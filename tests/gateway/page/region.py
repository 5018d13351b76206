"""The three cities that the page's tests show."""

from dataclasses import replace
from itertools import product

import polars as pl

from tests.gateway.town import MARKUP, furnish
from tests.spot.towns import LOCALS, TOWN, place, shots, strolls, townsfolk

# One has more places than the page loads at once, and one too few people to be ranked.
GRID = replace(TOWN, id="gridville", name="Gridville", lon=TOWN.lon + 1)
HAMLET = replace(TOWN, id="hamlet", name="Hamlet", lon=TOWN.lon + 2)
CREDIT = "© OpenStreetMap contributors"
HEBREW = "גן העצמאות (1948)"
_CORNERS = list(product(range(-3300, 3600, 300), repeat=2))


def settle_region(client):
    for city in (GRID, HAMLET):
        client.add_city(city)
    client.send("places", pl.concat(_north_of_town()), source="mapped")
    corners = [place(f"Corner {number}", *corner) for number, corner in enumerate(_CORNERS)]
    client.send("places", _moved(pl.concat(corners), GRID))
    return furnish(
        client,
        shots(LOCALS[:15], -300, 6000, "2020-06-20T12:00"),
        shots(LOCALS[:25], 300, 6000, "2020-06-20T13:00", title="Uhrenmuseum"),
        strolls(LOCALS[10:24], 700, 2100),
        _moved(_at_each_corner(), GRID),
        _moved(shots(["ann", "bob", "cyd", "dan", "eve", "fay"], 1), HAMLET),
    )


def _north_of_town():
    """A park with a fountain as its part and a museum within it, and their district, river and street."""
    park = {
        "names": {"en": "City Park", "zh-Hant": "城市公園"},
        "website": "https://park.example/",
        "wikipedia": "de:Stadtpark (Testville)?",
        "opening_hours": f"Mo-Su 06:00-22:00 {MARKUP}",
    }
    return [
        place("Stadtpark", 0, 6000, "leisure=park", square_m=1000, **park),
        place("Froschbrunnen", -300, 6000, "amenity=fountain"),
        place("Uhrenmuseum", 300, 6000, "tourism=museum", square_m=80),
        place("Nordstadt", 0, 6000, "place=suburb", square_m=1800),
        place("Mühlbach", 0, 5200, "waterway=river", line_m=4000),
        place("Nordring", 0, 6800, "highway=primary", line_m=4000),
        place(HEBREW, 700, 2100, "leisure=garden"),
    ]


def _at_each_corner():
    visits = [townsfolk()]
    for number, corner in enumerate(_CORNERS):
        first, day = number * 7 % 34, f"{2015 + number % 5}-01-{1 + number % 28:02}T12:00"
        visits.append(strolls(LOCALS[first : first + 6], *corner, day))
    return pl.concat(visits).with_columns(user_id="grid " + pl.col("user_id"))


def _moved(records, city):
    return records.with_columns(pl.col("lon") + city.lon - TOWN.lon)
