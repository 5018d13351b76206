"""Joins what the photos say of each spot to what the map says: its kind, position, district and quality."""

import numpy as np
import polars as pl
import shapely

from byway.core.spots.clustering.levels import PLACES, level_of
from byway.core.spots.places.candidates import Candidates
from byway.core.spots.places.city_map import CityMap
from byway.core.spots.places.finder import PlaceFinder
from byway.core.spots.places.kinds import kind_table
from byway.core.spots.places.outlines import as_geojson
from byway.core.spots.scoring import quality
from byway.core.spots.text.words import fold
from byway.geo.grid import Floats, project

_SETTING_M, _USUAL_SETTING = 100.0, 0.3
_FEW_WRITERS, _CAME_FOR_IT = 3, 2.0
# Only places of these kinds, or of none, may be nothing but an event.
_EVENT_GROUNDS = ("street", "square", "building", "arts centre", "event venue")
# Where people's words are this much of sights, such as cherry blossom, a short season is no event.
_LASTING_APPEAL = 0.25


def with_profiles(
    described: pl.DataFrame, finder: PlaceFinder, city_map: CityMap, origin: tuple[float, float]
) -> pl.DataFrame:
    """Adds the columns of `PLACE`, `district`, `outline` and the ratings to descriptions with a `key`."""
    places = finder.places.rename({"lat": "own_lat", "lon": "own_lon", "event": "named_event"})
    spots = described.join(places, on="key", how="left", maintain_order="left").with_columns(
        lat=pl.coalesce("own_lat", "lat"), lon=pl.coalesce("own_lon", "lon")
    )
    spots = spots.with_columns(subject=pl.when(~_seen_from_afar(spots, places)).then("subject"))
    xy = project(spots["lat"].to_numpy(), spots["lon"].to_numpy(), origin)
    kind, subject = pl.col("kind"), pl.col("subject")
    # Where most people write "vineyard", a lane is a vineyard. A church is more often only seen from it.
    table = kind_table()
    around = table.filter(
        pl.col("role").is_in(["ground", "land"]) | pl.col("kind").is_in(["viewpoint", "street art"])
    )
    written = (kind.is_null() | (kind == "attraction")) & subject.is_in(table["kind"].implode())
    written |= (kind == "street") & subject.is_in(around["kind"].implode())
    # A venue's title has given all the kind that it can.
    written &= ~pl.col("venue")
    is_place = pl.Series([level_of(key) == PLACES for key in spots["key"]], dtype=pl.Boolean)
    stage = (kind.is_null() | kind.is_in(_EVENT_GROUNDS)) & (pl.col("appeal").fill_null(0) < _LASTING_APPEAL)
    own_name = pl.col("name").is_not_null() & (pl.col("role") != "line") & ~pl.col("venue")
    # A sight with a season is no event, and an area is one only where it holds no sight.
    passing = (
        stage
        & (pl.col("brief") | pl.col("seasonal") & own_name)
        & (pl.lit(is_place) | (pl.col("standing") < 0))
    )
    # People who write neither a sight's name nor its kind may only have passed its door.
    guessed = (
        pl.col("own_lat").is_not_null() & pl.col("role").is_in(["sight", "feature"]) & (pl.col("namers") < 1)
    )
    guessed &= ~pl.col("terms").list.contains(kind) & (kind != "viewpoint")
    passing_by = finder.passers_by.at(xy, spots["key"].to_numpy(), spots["radius_m"].to_numpy())
    shape = spots["shape"].fill_null(-1).to_numpy()
    spots = spots.with_columns(
        event=pl.col("named_event").fill_null(False) | passing.fill_null(False),
        mapped=pl.col("own_lat").is_not_null(),
        unconfirmed=pl.when(guessed).then(pl.col("writers") / (pl.col("writers") + _FEW_WRITERS)),
        # Each person who names a place shows that about as many others came for it too.
        passers_by=pl.when(is_place & pl.col("name").is_not_null() & ~pl.col("venue").fill_null(False))
        .then((pl.Series(passing_by) - _CAME_FOR_IT * pl.col("namers")).clip(0).round(6))
        .otherwise(0.0),
        setting=_setting(xy, shape, finder.candidates),
        district=city_map.districts.names_at(xy),
        outline=as_geojson(np.append(finder.candidates.shapes, np.array([None]))[shape], origin),
        parent=pl.col("parent").fill_null(0),
        parts=pl.col("parts").fill_null([]),
        venue=pl.col("venue").fill_null(False),
    )
    return spots.with_columns(
        *quality.ratings(),
        *(
            pl.when(pl.col("event") & (pl.col(name).list.len() == 0))
            .then("event_months")
            .otherwise(name)
            .alias(name)
            for name in ("best_months", "batch_best_months")
        ),
        kind=pl.when("event").then(pl.lit("event")).when(written & is_place).then(subject).otherwise(kind),
    )


def _seen_from_afar(spots: pl.DataFrame, places: pl.DataFrame) -> pl.Expr:
    """Whether a spot's subject comes from the name of another place, which its people only look at."""
    said = spots.drop_nulls("subject").select("key", kind="subject", term="terms").explode("term")
    others = said.with_columns(fold(pl.col("term"))).join(places["term", "kind", "key"], on=["term", "kind"])
    distant = others.filter(pl.col("key") != pl.col("key_right"), pl.col("term") != fold(pl.col("kind")))
    return pl.col("key").is_in(distant["key"].implode())


def _setting(xy: Floats, own: np.ndarray, places: Candidates) -> Floats:
    """How many other sights stand within a short walk of each point, the greater and nearer counting more."""
    weight = np.where(places["worth"] >= 0.45, places["worth"] * np.minimum(places["draw"] / 6, 1.5), 0)
    sights = np.flatnonzero(weight)
    points = shapely.points(xy)
    point, sight = shapely.STRtree(places.shapes[sights]).query(points, "dwithin", 3 * _SETTING_M)
    sight = sights[sight]
    near = weight[sight] * np.exp(-shapely.distance(points[point], places.shapes[sight]) / _SETTING_M)
    return (
        np.log1p(np.bincount(point, near * (sight != own[point]), len(xy)))
        - _USUAL_SETTING * bool(len(sights))
    ).round(9)
