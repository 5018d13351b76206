"""The three cities that the page's tests show."""

from dataclasses import replace
from itertools import product

import polars as pl

from tests.gateway.town import furnish, map_places
from tests.spot.towns import LOCALS, TOWN, place, shots, strolls, townsfolk

# One has more places than the page loads at once, and one too few people to be ranked.
GRID = replace(TOWN, id="gridville", name="Gridville", lon=TOWN.lon + 1)
HAMLET = replace(TOWN, id="hamlet", name="Hamlet", lon=TOWN.lon + 2)
HEBREW = "גן העצמאות (1948)"
_CORNERS = list(product(range(-3300, 3600, 300), repeat=2))


def settle_region(client):
    for city in (GRID, HAMLET):
        client.add_city(city)
    shapes = [
        place("Mühlbach", 0, 5200, "waterway=river", line_m=4000),
        place("Nordring", 0, 6800, "highway=primary", line_m=4000),
        place(HEBREW, 700, 2100, "leisure=garden"),
    ]
    client.send("places", pl.concat(shapes), source="shapes")
    map_places(client, "mapped", "default")
    corners = [place(f"Corner {number}", *corner) for number, corner in enumerate(_CORNERS)]
    client.send("places", _moved(pl.concat(corners), GRID))
    return furnish(
        client,
        strolls(LOCALS[10:24], 700, 2100),
        _moved(_at_each_corner(), GRID),
        _moved(shots(["ann", "bob", "cyd", "dan", "eve", "fay"], 1), HAMLET),
    )


def _at_each_corner():
    visits = [townsfolk()]
    for number, corner in enumerate(_CORNERS):
        first, day = number * 7 % 34, f"{2015 + number % 5}-01-{1 + number % 28:02}T12:00"
        visits.append(strolls(LOCALS[first : first + 6], *corner, day))
    return pl.concat(visits).with_columns(user_id="grid " + pl.col("user_id"))


def _moved(records, city):
    return records.with_columns(pl.col("lon") + city.lon - TOWN.lon)
