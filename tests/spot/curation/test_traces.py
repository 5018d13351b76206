"""What the rest of a city could still say of a hidden or excluded place."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from byway import Client
from byway.errors import NotFound
from tests.spot.curation.scenes import AT_CHAPEL, AT_PARK, LEVELS, PLACES, every_level, everything
from tests.spot.places.scenes import CHURCH, PARK
from tests.spot.towns import CITY, LOCALS, VISITORS, at, only, place, point, stock, strolls

FROM_AFAR = strolls(
    LOCALS[:12], 0, 6000, title="Quince Chapel at dusk", tags="maple;dusk", url="https://afar.example/{user}"
)


def test_coarser_areas_have_the_people_position_and_months_that_they_would_without_the_place(client):
    def figures():
        areas = pl.concat(at(client.spots(CITY, level=level), 0, 3300, 500) for level in (0, 1))
        months = [list(client.spot(CITY, each).month_people) for each in areas["spot_id"]]
        return areas["people", "photos", "lat", "lon", "radius_m"].with_columns(months=pl.Series(months))

    stock(client, AT_PARK, places=PLACES)
    without = figures()
    client.send("photos", AT_CHAPEL)
    assert figures()["people"].to_list() == [50, 50]
    client.curate(CITY, "Quince Chapel", hidden=True)
    assert_frame_equal(figures(), without)


@pytest.mark.parametrize("as_reader", [False, True])
def test_a_hidden_name_that_is_written_elsewhere_is_no_term_topic_link_name_or_hint(client, as_reader):
    french = strolls(LOCALS[12:18], 0, 6000, tags="chapelledescoings")
    stock(client, AT_CHAPEL, AT_PARK, FROM_AFAR, french, places=PLACES)
    assert client.spots(CITY, "quince chapel", as_reader=as_reader).height == 2
    client.curate(CITY, "Quince Chapel", hidden=True)
    said = everything(client, as_reader=as_reader)
    assert ("quince" in said, "coings" in said) == (False, False)
    assert only(client.spots(CITY), 0, 6000).people == 18
    for topic in ("Quince Chapel", "quince", "chapelle des coings"):
        spots, about = client.spot_list(CITY, topic, level=0, as_reader=as_reader)
        assert (spots.height, "quince" in str(about).lower()) == (0, False)
    with pytest.raises(NotFound, match=r"Chapel'\. Give"):
        client.spot(CITY, "Quince Chapel")
    assert client.spots(CITY, "quince chapel", include_hidden=True).height == 2
    client.curate(CITY, "Quince Chapel", hidden=False)
    assert client.spots(CITY, "quince chapel").height == 2


def test_a_neighbour_that_is_named_after_it_loses_that_name_and_a_far_namesake_keeps_its_own(client):
    steps = place(
        "Quince Chapel Gardens", 300, 3000, "tourism=museum", website="https://quince-chapel.example"
    )
    namesake = place("Quince Chapel", 0, -6000, CHURCH)
    photos = [strolls(LOCALS[:9], 300, 3000), strolls(LOCALS[:9], 0, -6000, tags="quincechapel")]
    stock(client, AT_CHAPEL, *photos, places=[*PLACES, steps, namesake])
    client.curate(CITY, only(client.spots(CITY), 0, 3000).spot_id, hidden=True)
    assert "quince" not in str(client.spot(CITY, only(client.spots(CITY), 300, 3000).spot_id)).lower()
    assert only(client.spots(CITY, "quincechapel"), 0, -6000).name == "Quince Chapel"


def test_a_short_or_common_name_takes_no_other_word_with_it(client):
    places = [place("Diana", 0, 3000, "tourism=museum"), place("Church", 0, -3000, CHURCH)]
    photos = [strolls(LOCALS[:9], 0, north_m) for north_m in (3000, -3000)]
    words = [strolls(LOCALS[:9], 0, 6000, tags="indiana"), strolls(LOCALS[:9], 0, 9000, tags="Diana;moon")]
    stock(client, *photos, *words, places=places)
    for name in ("Diana", "Church"):
        client.curate(CITY, name, hidden=True)
    assert [client.spots(CITY, topic).height for topic in ("indiana", "church", "diana")] == [1, 1, 0]


def test_bounds_old_ids_saved_maps_and_exports_leave_it_out(byway, tmp_path):
    def outputs():
        assert byway("map", CITY, "--out", tmp_path / "map.html").code == 0
        exports = [byway("spots", CITY, "--format", form).out for form in ("csv", "json", "geojson", "gpx")]
        return ["quince" in each.lower() for each in [(tmp_path / "map.html").read_text(), *exports]]

    with Client(data_dir=byway.data_dir) as client:
        old = only(stock(client, AT_CHAPEL).spots(CITY, level=4), 0, 3000).spot_id
        client.send("photos", strolls(VISITORS[:5], -10, 3000, "2009-01-05T12:00"))
        assert client.spot(CITY, old).spot.spot_id != old
    assert outputs() == [True] * 5
    assert byway("curate", CITY, "Quince Chapel", "--hide").code == 0
    assert outputs() == [False] * 5
    with Client(data_dir=byway.data_dir) as client:
        assert client.spot_list(CITY).about.city_bounds.north < point(0, 100)[0]
        with pytest.raises(NotFound):
            client.spot(CITY, old)


@pytest.mark.parametrize("how", ["hidden", "excluded"])
def test_nothing_on_closed_ground_is_a_part_or_a_landmark(client, how):
    places = [
        place("Town Park", 0, 3000, PARK, square_m=1000),
        place("Quince Fountain", 400, 3400, "tourism=attraction"),
        place("Quince Castle", 0, 6030, "historic=castle"),
    ]
    corner = strolls(LOCALS[:6], 390, 3390)
    beside = [strolls(LOCALS[:6], 0, 6000, tags="quincecastle"), strolls(LOCALS[:6], 0, 7000)]
    stock(client, corner, strolls(LOCALS, 0, 3000), *beside, places=places)
    assert all(name in everything(client) for name in ("quince fountain", "of quince castle"))
    for where in ((400, 3400), (0, 6030)):
        if how == "hidden":
            client.curate(CITY, only(client.spots(CITY, level=3), *where).spot_id, hidden=True)
        else:
            client.exclude(CITY, *point(*where), 60)
    assert "quince" not in everything(client)
    assert only(client.spots(CITY), 0, 3000).name == "Town Park"


def test_no_spot_stands_in_an_excluded_circle_though_people_stood_around_it(client):
    around = ((-60, 3000), (45, 3000), (0, 3045))
    ring = [strolls(LOCALS[:9], *where, tags="quincechapel") for where in around]
    far = [strolls(LOCALS[:9], east_m, -3000) for east_m in (-300, 300)]
    stock(client, *ring, *far, places=PLACES[:1])
    assert only(client.spots(CITY), 0, 3000, 30).name == "Quince Chapel"
    for circle in ((0, 3000, 30), (0, -3000, 100), (150, -3000, 100)):
        client.exclude(CITY, *point(*circle[:2]), circle[2])
    spots = every_level(client)
    assert [at(spots, *circle).height for circle in ((0, 3000, 30), (0, -3000, 100), (150, -3000, 100))] == [
        0
    ] * 3
    assert at(client.spots(CITY, level=0), 0, -3000, 400).height == 1
    assert "quince" not in everything(client)


def test_hiding_an_area_also_hides_what_was_shown_in_it(client):
    stock(client, AT_CHAPEL, AT_PARK, places=PLACES)
    client.curate(CITY, "Quince Chapel", hidden=False)
    client.curate(CITY, only(client.spots(CITY, level=1), 0, 3200, 400).spot_id, hidden=True)
    assert at(every_level(client), 0, 3200, 500).is_empty()


@pytest.mark.parametrize("level", LEVELS)
def test_a_name_that_is_given_at_one_level_holds_at_all(client, level):
    stock(client, AT_CHAPEL, places=PLACES[:1])
    client.curate(CITY, only(client.spots(CITY, level=level), 0, 3000).spot_id, name="St Anne")
    names = at(every_level(client, lang="fr"), 0, 3000)["name"]
    assert names.str.strip_prefix("Around ").to_list() == ["St Anne"] * len(LEVELS)
    client.curate(CITY, only(client.spots(CITY), 0, 3000).spot_id, name="")
    assert not every_level(client)["name"].str.contains("Anne").any()
