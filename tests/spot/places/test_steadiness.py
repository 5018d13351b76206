"""Places depend on the records alone, and hold as photos arrive."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tests.spot.places.scenes import CHURCH, LISTED, PHOTOS, PLACES, WRITTEN
from tests.spot.towns import LOCALS, VISITORS, analysed, place, strolls

# Two lists that disagree about one church.
RIVALS = [
    place("St Cuthbert", 0, 12_000, CHURCH, names={"en": name}, opening_hours=hours)
    for name, hours in (("Cuthbert's", "Su"), ("Saint Cuthbert", "24/7"))
]
EVERY_PHOTO = pl.concat([*PHOTOS, *WRITTEN, strolls(LOCALS[:8], 0, 12_000)])


def in_full(town):
    spots = town.spots(lang="en")
    details = [town.spot(spot_id) for spot_id in spots["spot_id"]]
    told = [
        f"{each.parts} {each.terms} {each.outline} {each.website} {each.opening_hours}" for each in details
    ]
    return pl.concat([spots.with_columns(told=pl.Series(told)), town.spots(level=2)], how="diagonal")


@pytest.fixture(scope="module")
def expected():
    return in_full(analysed([EVERY_PHOTO], {"a": [*PLACES, RIVALS[0]], "b": [*LISTED, RIVALS[1]]}))


@pytest.mark.parametrize("seed", range(4))
def test_neither_the_order_of_records_nor_the_name_of_a_source_of_places_matters(expected, seed):
    def shuffled(*frames):
        return [pl.concat(frames).sample(fraction=1, shuffle=True, seed=seed)]

    places = {f"list{seed}": shuffled(*LISTED, RIVALS[1]), f"map{seed}": shuffled(*PLACES, RIVALS[0])}
    assert_frame_equal(in_full(analysed(shuffled(EVERY_PHOTO), places)), expected, abs_tol=1e-9, rel_tol=0)


@pytest.mark.parametrize(("photos", "places"), [(PHOTOS, PLACES), (WRITTEN, [])], ids=["mapped", "written"])
def test_ids_and_names_hold_as_others_bring_photos_from_earlier_and_later_years(photos, places):
    photos = pl.concat(photos)
    swapped = dict(zip(LOCALS, VISITORS[20:], strict=True))
    more = [
        photos.with_columns(
            pl.col("user_id").replace(swapped),
            pl.col("photo_id") + f"/{years}",
            pl.col("taken_at") + years * 365 * 86_400,
            pl.col("lat") + 0.00002 * years,
        )
        for years in (-4, 2)
    ]
    before, after = (analysed(each, places).spots() for each in ([photos], [photos, *more]))
    named = before.filter(~pl.col("name").str.contains(r"m [a-z-]+ of "))
    assert named.height >= 10
    assert set(named["spot_id", "name"].rows()) <= set(after["spot_id", "name"].rows())
