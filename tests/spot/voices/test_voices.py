"""Who has a voice, and what weak voices may still do."""

from itertools import product

import numpy as np
import polars as pl
import pytest

from byway.core.arrays.keys import text_keys
from byway.core.records.fields import DAY_S
from byway.core.spots.photos import COLUMNS, Photos
from byway.core.spots.voices.hearing import heard
from byway.core.spots.voices.voices import Voices
from tests.spot.runs import Run
from tests.spot.towns import LOCALS, TOWN, VISITORS, analysed, at, check_ins, only, shots, strolls

SIGHTS_M = range(500, 6500, 500)
REGULARS, STRANGERS = LOCALS[:30], LOCALS[30:]
LAST_UPLOAD = 1_750_000_000


def rounds(people, north_m=0, **fields):
    """Each person at twelve places, over ten years."""
    return pl.concat(
        strolls(people, east_m, north_m, f"{2010 + year}-01-05T12:00", **fields)
        for year, east_m in enumerate(SIGHTS_M)
    )


def town():
    """Regulars and one-day visitors who all go round the same sights."""
    return pl.concat([rounds(REGULARS), *(shots(VISITORS[:30], east_m) for east_m in SIGHTS_M)])


def promptly(photos):
    return photos.with_columns(uploaded_at=pl.col("taken_at") + DAY_S)


def routed(photos):
    return photos.with_columns(
        key=text_keys(photos["user_id"] + photos["photo_id"]),
        person=text_keys(photos["user_id"]),
        gone=False,
        local_s="taken_at",
        timed=True,
    ).select("key", "gone", *COLUMNS)


def voices(people, *frames):
    """The distinct voices of some people."""
    photos = Photos()
    photos.apply(routed(pl.concat(frames)))
    fitted = Voices.fit(photos, photos.table.live_rows()).of(photos)
    return set(fitted[photos.people.find(text_keys(pl.Series(people)))])


def test_those_who_go_where_others_go_have_a_voice():
    assert min(voices([*REGULARS, *VISITORS[:30]], town())) > 0.8


def test_accounts_cannot_vouch_for_one_another():
    assert voices(STRANGERS, town(), rounds(STRANGERS, north_m=4000), strolls(STRANGERS, 500)) == {0}


@pytest.mark.parametrize(
    ("uploaded_at", "voice"),
    [
        (pl.col("taken_at") + DAY_S, 1),
        (pl.lit(LAST_UPLOAD), 0),
        (pl.lit(LAST_UPLOAD) + pl.col("taken_at") % (200 * DAY_S), 0),
        (pl.col("taken_at").max().over("user_id"), 0),
        (pl.col("taken_at") - 30 * DAY_S, 0),
        (pl.lit(None), 0),
    ],
    ids=["as taken", "just now", "lately", "all at once", "before taken", "left out"],
)
def test_the_same_history_counts_only_if_it_arrived_over_time(uploaded_at, voice):
    theirs = rounds(STRANGERS).with_columns(uploaded_at=uploaded_at.cast(pl.Int64))
    crowd = promptly(rounds([f"other{number}" for number in range(200)]))
    assert voices(STRANGERS, promptly(town()), crowd, theirs) == {voice}


def test_many_blocks_of_one_site_earn_no_voice_and_as_many_sites_do():
    def corners(people, step_m):
        squares = product(range(4), range(3))
        return pl.concat(shots(people, step_m * east, 3000 + step_m * north) for east, north in squares)

    for step_m, voice in [(200, 0), (500, 1)]:
        assert voices(STRANGERS, town(), corners(REGULARS, step_m), corners(STRANGERS, step_m)) == {voice}


def test_a_ring_and_one_passer_by_start_no_trust():
    ring = STRANGERS[:10]
    theirs = [
        check_ins([*ring, REGULARS[0]], east_m, 3000).with_columns(taken_at=pl.col("taken_at").min())
        for east_m in SIGHTS_M
    ]
    quiet_town = [shots(VISITORS[:30], east_m) for east_m in SIGHTS_M]
    assert voices(ring, *quiet_town, *theirs) == {0}


def test_in_a_young_collection_being_new_tells_against_nobody():
    young = town().with_columns(uploaded_at=pl.lit(LAST_UPLOAD, pl.Int64))
    assert voices(REGULARS, young) == voices(REGULARS, town()) == {1}


def test_a_source_without_upload_times_keeps_its_voices_beside_one_with_them():
    assert voices(REGULARS, rounds(REGULARS), promptly(rounds(VISITORS))) == {1}


def test_a_few_weak_voices_count_for_little_and_a_crowd_for_nearly_all():
    assert heard(np.array([10.0]), np.zeros(1)) < 2.5
    assert heard(np.array([300.0]), np.zeros(1)) > 280
    assert heard(np.array([10.0]), np.array([8.0])) == 10
    assert (np.diff(heard(np.arange(100.0), np.zeros(100))) > 0).all()


def test_a_crowd_of_one_photo_visitors_still_makes_a_tourist_stop():
    photos = [town(), strolls(REGULARS[:5], 0, 3000), strolls(VISITORS[30:], 0, 3000)]
    assert only(analysed([*photos, rounds(REGULARS, 6000)]).spots(), 0, 3000).obscurity_high < 0


def test_a_newcomer_shows_at_once_with_a_weak_voice():
    run = Run(routed(pl.concat([town(), rounds(STRANGERS, 4000)])), TOWN).send(routed(town()))
    before = run.tables["spots"].filter(level=-1)
    run.send(new := routed(shots(STRANGERS[:1], 1000)))
    after = run.tables["spots"].filter(level=-1)
    assert after["people"].sum() == before["people"].sum() + 1
    assert not after["obscurity"].equals(before["obscurity"])
    assert run.tables["voices"].filter(key=new["person"][0])["support"].to_list() == [0]


def test_a_home_that_only_weak_voices_describe_stays_hidden():
    home = [strolls(STRANGERS[:3], 0, 3000, title="my home"), strolls(STRANGERS[3:7], 0, 3000, tags="garden")]
    guests = strolls(REGULARS[:6], 0, 3000)
    assert only(analysed([town(), *home, guests]).spots(include_hidden=True), 0, 3000).hidden


@pytest.mark.parametrize("words", ["my home", "Buy cheap pills"])
def test_strangers_neither_hide_nor_rename_what_regulars_have_named(words):
    named = strolls(REGULARS[:6], 0, 3000, title="Quince Garden")
    theirs = strolls(STRANGERS, 0, 3000, title=words, url="https://pills.example/{user}")
    spot = only(analysed([town(), named, theirs]).spots(), 0, 3000)
    assert spot.name == "Quince Garden"


def test_strangers_do_not_rename_a_place_that_only_slight_histories_have_named():
    casual = [f"casual{number}" for number in range(6)]
    histories = [strolls(casual, east_m, when=f"201{n}-01-05") for n, east_m in enumerate(SIGHTS_M[:5])]
    named = strolls(casual, 0, 3000, title="Quince Garden")
    theirs = strolls(STRANGERS, 0, 3000, title="Buy cheap pills")
    assert voices(casual, town(), *histories) == {0}
    assert only(analysed([town(), *histories, named, theirs]).spots(), 0, 3000).name == "Quince Garden"


def test_strangers_who_echo_a_name_do_not_respell_it():
    named = strolls(REGULARS[:6], 0, 3000, title="Quince Garden")
    theirs = strolls(STRANGERS[:10], 0, 3000, title="Quin Cegar Den")
    assert only(analysed([town(), named, theirs]).spots(), 0, 3000).name == "Quince Garden"


def test_strangers_who_echo_another_word_do_not_drown_out_a_name():
    named = strolls(REGULARS[:5], 0, 3000, tags="zorvath")
    echoes = [strolls(people, 0, 3000, tags="bench") for people in (REGULARS[5:7], STRANGERS[:10])]
    assert only(analysed([town(), named, *echoes]).spots(), 0, 3000).name == "Zorvath"


def test_a_name_that_only_strangers_gave_is_no_landmark():
    theirs = strolls(STRANGERS[:10], 0, 3000, title="Buy cheap pills")
    analysis = analysed([town(), theirs, strolls(REGULARS[:6], 300, 3000)])
    assert only(analysis.spots(), 0, 3000).name == "Buy cheap pills"
    assert "pills" not in only(analysis.spots(), 300, 3000).name
    assert not analysis.spots(level=2)["name"].str.contains("pills").any()


def test_a_photo_that_says_it_is_of_a_home_is_never_linked():
    named = strolls(REGULARS[:6], 0, 3000, title="Quince Garden", url="https://quince.example/{user}")
    theirs = strolls(STRANGERS, 0, 3000, title="my home", url="https://home.example/{user}")
    links = analysed([town(), named, theirs]).spot("Quince Garden").photos
    assert {link.url.split("/")[2] for link in links} == {"quince.example"}


def test_strangers_on_one_day_make_no_event_of_a_place_that_regulars_visit_all_year():
    crowd = shots([*STRANGERS, *VISITORS[30:]], 0, 3000)
    assert only(analysed([town(), strolls(REGULARS[:6], 0, 3000), crowd]).spots(), 0, 3000).kind != "event"


def test_a_place_that_only_strangers_know_is_no_gem():
    spots = analysed([town(), strolls(STRANGERS, 0, 3000, title="Secret Rose Garden")]).spots()
    assert at(spots, 0, 3000).select("gem", "quadrant").rows() == [(0, "too few to tell")]
