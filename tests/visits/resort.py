"""A simulated town whose photo platform triples in size, from March 2014 until it stops in October 2019."""

import json

import numpy as np
import polars as pl
import shapely

from byway import analyze
from byway.geo.grid import unproject
from tests.spot.towns import TOWN, place, point

FIRST_DAY, LAST_DAY, CAMPAIGN_DAY = np.array(["2014-03-10", "2019-10-20", "2017-01-01"], "M8[D]").astype(int)
BEFORE, AFTER = "2014..2016", "2017..2019"
# By name: metres east and north, kind, and how much it draws visitors and locals.
SIGHTS = {
    "Old Cathedral": (-700, 0, "church", 30, 5),
    "High Castle": (700, 0, "castle", 18, 4),
    "Town Museum": (-700, 700, "museum", 12, 4),
    "Water Mill": (2100, 0, "mill", 4, 3),
    "Hill Chapel": (1400, 150, "church", 0.3, 4),
    "Secret Garden": (-2100, -1400, "garden", 0.4, 4),
    "Plum Orchard": (-2100, 1400, "garden", 0.6, 4),
    **{f"Gallery {letter}": (700 * n - 2450, -2100, "museum", 3, 3) for n, letter in enumerate("ABCDEFGH")},
}
NAMES = list(SIGHTS)
PLACES = pl.concat(place(name, east, north, kind=kind) for name, (east, north, kind, *_) in SIGHTS.items())
# West, south, east and north. The two easternmost galleries and the mill lie in neither.
DISTRICTS = {"Westend": (-3000, -3000, 0, 3000), "Eastend": (0, -3000, 1600, 3000)}


def outline(west, south, east, north):
    return shapely.box(*point(west, south)[::-1], *point(east, north)[::-1])


def districts_file(path, properties=lambda name: {"name": name}):
    features = [
        {"type": "Feature", "properties": properties(name), "geometry": outline(*box).__geo_interface__}
        for name, box in DISTRICTS.items()
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def photos(seed=0, planted=True, visitors=2400):
    """Each outing has three stops, an hour apart. If `planted`:

    - From 2017 a campaign sends visitors to the Secret Garden.
    - Four in ten visitors go on from the High Castle to the Water Mill, past the Hill Chapel.
    - The Plum Orchard has its season in March.
    - The Old Cathedral is quiet on Tuesdays, and before ten.
    """
    random = np.random.default_rng(seed)
    days = np.arange(FIRST_DAY, LAST_DAY + 1)
    size = 3 ** np.linspace(0, 1, len(days))
    stays = random.integers(1, 3, visitors)
    trips = np.repeat(random.choice(days[:-1], visitors, p=size[:-1] / size[:-1].sum()), stays)
    guests = np.repeat(np.arange(visitors), stays)
    trips += np.diff(guests, prepend=-1) == 0
    hosts = np.repeat(np.arange(visitors, visitors * 21 // 20), 12)
    day = np.concatenate([trips, random.choice(days, len(hosts), p=size / size.sum())])
    person = np.concatenate([guests, hosts])

    east, north, _, fame, regard = map(np.array, zip(*SIGHTS.values(), strict=True))
    is_guest, hour = person < visitors, random.integers(8, 18, len(day))
    stops = []
    for step in range(3):
        pull = np.where(is_guest[:, None], fame, regard)
        if planted:
            pull[is_guest & (day >= CAMPAIGN_DAY), NAMES.index("Secret Garden")] *= 12
            pull[day.astype("M8[D]").astype("M8[M]").astype(int) % 12 == 2, NAMES.index("Plum Orchard")] *= 6
            pull[(day % 7 == 5) | (hour + step < 10), NAMES.index("Old Cathedral")] *= 0.3
        stop = (np.log(pull) + random.gumbel(size=pull.shape)).argmax(axis=1)
        if planted and stops:
            onward = is_guest & (stops[-1] == NAMES.index("High Castle")) & (random.random(len(day)) < 0.4)
            stop[onward] = NAMES.index("Water Mill")
        stops.append(stop)

    stop = np.concatenate(stops)
    xy = np.column_stack([east[stop], north[stop]]) + random.normal(0, 8, (len(stop), 2))
    lat, lon = unproject(xy, (TOWN.lat, TOWN.lon))
    seconds = np.concatenate([day * 86_400 + (hour + step) * 3600 + 600 for step in range(3)])
    return pl.DataFrame(
        {
            "user_id": [f"{'guest' if each < visitors else 'host'}{each}" for each in np.tile(person, 3)],
            "photo_id": np.arange(len(stop)).astype(str),
            "taken_at": pl.from_epoch(pl.Series(seconds)),
            "lat": lat,
            "lon": lon,
            "title": np.array(NAMES)[stop],
        }
    )


def analysed(photos, **options):
    return analyze(photos, [TOWN], places=PLACES, **options)


def stops(analysis):
    """Each photo with its spot's `name`, its `day`, and whether its person is a `local`."""
    people = analysis.users().select("user_id", local=pl.col("authority") >= 0.5)
    return analysis.photos().join(people, on="user_id").with_columns(day=pl.col("taken_at").dt.date())
