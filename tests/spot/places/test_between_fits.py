"""The worker's model with places: what it says before the next fit, and when it has next to nothing."""

import polars as pl
import pytest

from byway.core.records.identity import with_keys
from byway.core.records.routing import Router, as_changes
from byway.core.spots.clustering.levels import PLACES as PLACE_LEVEL
from tests.spot.places.scenes import PARK, PHOTOS, PLACES, WRITTEN
from tests.spot.runs import Run, assert_same
from tests.spot.towns import LOCALS, TOWN, VISITORS, check_ins, place, strolls


def facts(kind, records, gone=False):
    changes = as_changes(with_keys(kind, "default", pl.concat(records)), gone=gone)
    return next(fact.rows for fact in Router([TOWN]).route(kind, "default", changes) if fact.city)


def fitted(photos, places=()):
    run = Run(facts("photos", [strolls(LOCALS + VISITORS, 0)]), TOWN)
    if places:
        run.model.apply("marks", facts("places", places))
    if photos:
        run.model.apply("photos", facts("photos", photos))
    return run.settle()


def people(run):
    return dict(run.tables["spots"].filter(level=PLACE_LEVEL)["name", "people"].rows())


def test_photos_on_new_ground_join_the_right_place_and_are_counted_exactly():
    run = fitted(PHOTOS, PLACES)
    before = people(run)
    new = [
        strolls([*LOCALS[:2], *VISITORS[:3]], -5900, 6400),
        strolls(VISITORS[8:10], -6300, 5700),
        strolls(VISITORS[:2], 0, 6005),
        strolls(VISITORS[:4], -6300, -5520),
        strolls(VISITORS[:6], 6250, -6000),
    ]
    gains = {
        "Großer Anger": 3,
        "Wildwood Zoo": 1,
        "Miller's Bridge": 2,
        "Amber, Westend": 4,
        "Cooper Lane": 6,
    }
    grown = before | {name: before.get(name, 0) + gain for name, gain in gains.items()}
    assert people(run.send(facts("photos", new))) == grown
    assert people(run.send(facts("photos", new, gone=True))) == before
    assert people(run.send(facts("photos", new)).settle()) == grown


@pytest.mark.parametrize(("title", "hidden"), [("my apartment", [True] * 3), ("a view", [])])
def test_in_haste_a_new_spot_waits_unless_it_is_a_home(title, hidden):
    run = fitted([strolls(LOCALS[:20], 0, 12_000)])
    before = run.tables["spots"]
    spots = run.send(facts("photos", [strolls(LOCALS[20:25], 300, 12_000, title=title)]), hasty=True).tables[
        "spots"
    ]
    assert spots.join(before, on="key", how="anti")["hidden"].to_list() == hidden


@pytest.mark.parametrize("hasty", [False, True])
def test_a_hospital_that_gets_its_first_photos_between_fits_is_hidden_at_once(hasty):
    run = fitted(PHOTOS, [*PLACES, place("Quince Infirmary", 0, 12_000, "amenity=hospital", square_m=200)])
    spots = run.send(facts("photos", [strolls(LOCALS[:9], 0, 12_000)]), hasty).tables["spots"]
    assert spots.filter(pl.col("lat") > 48.1)["hidden"].to_list() == [True] * 6


def test_a_name_that_too_few_have_written_goes_before_the_next_fit():
    named = check_ins(LOCALS[:3], 0, 6000, title="Quince Tower")
    run = fitted([*WRITTEN, named, check_ins(LOCALS[3:9], 0, 6000), strolls(LOCALS[:6], 0, 5500)])
    assert "Quince Tower" in people(run)
    run.send(facts("photos", [named[:1]], gone=True))
    assert not run.tables["spots"]["name"].str.contains("Quince").any()


def test_when_every_place_or_every_photo_goes_nothing_of_it_is_left():
    run = fitted(PHOTOS, PLACES)
    run.model.apply("marks", facts("places", PLACES, gone=True))
    assert people(run.send(facts("photos", WRITTEN[:1])))
    assert_same(run.settle(), fitted([*PHOTOS, WRITTEN[0]]))
    run.model.apply("marks", facts("places", PLACES))
    run.settle().send(facts("photos", [*PHOTOS, WRITTEN[0]], gone=True))
    assert people(run) == people(run.settle()) == {}
    assert people(run.send(facts("photos", PHOTOS)))["Großer Anger"] == 17


@pytest.mark.parametrize("first", [[], [strolls(LOCALS[:1], -6300, 6300, title="Heron Pond")]])
@pytest.mark.parametrize("only", ["no place", "", "Westend", "Amber"])
def test_a_city_grows_from_one_photo_or_none_with_any_part_of_a_map(first, only):
    run = fitted(first, [each for each in PLACES if only in each["name"].item()])
    assert people(run) == {}
    assert sum(people(run.send(facts("photos", PHOTOS))).values()) > 200


def test_a_map_names_places_where_nobody_wrote_anything():
    silent = pl.concat(PHOTOS).with_columns(tags=pl.lit(None, pl.String))
    assert {"Großer Anger", "St Anne", "Ravenstein", "Amber, Westend"} <= people(
        fitted([silent], PLACES)
    ).keys()


@pytest.mark.parametrize(
    "geometry",
    [
        "POLYGON EMPTY",
        "no shape",
        "POLYGON ((10.999 48.026, 11.001 48.028, 11.001 48.026, 10.999 48.028, 10.999 48.026))",
        "POLYGON ((11 48.027, 11 48.027, 11 48.027, 11 48.027))",
        "POLYGON ((11 48.027, 11.001 48.027, 11.002 48.027, 11 48.027))",
        "LINESTRING (11 48.027, 11 48.027)",
    ],
)
def test_a_place_with_an_empty_or_broken_shape_still_gets_its_photos(geometry):
    twins = [place("Town Park", east_m, 3000, PARK, geometry=geometry) for east_m in (0, 10)]
    assert people(fitted([strolls(LOCALS[:8], 0, 2995)], twins)) == {"Town Park": 8}
