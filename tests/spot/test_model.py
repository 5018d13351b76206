"""The worker's model, through the calls that the runtime makes."""

from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from byway.core.arrays.keys import text_keys
from byway.core.spots.clustering.levels import ALL_LEVELS, level_name
from byway.core.spots.photos import COLUMNS
from byway.core.spots.voices.hearing import heard_by_side
from byway.geo.grid import cell_keys
from byway.sources.simulator import simulate
from tests.spot.runs import Run, assert_same


@pytest.fixture(scope="module")
def photos():
    simulated = simulate(12_000, 400, 0, seed=5).photos
    return simulated.with_columns(
        key=text_keys(simulated["photo_id"]),
        person=text_keys(simulated["user_id"]),
        gone=False,
        local_s="taken_at",
        timed=True,
    ).select("key", "gone", *COLUMNS)


def removals(rows):
    return rows.clear(rows.height).with_columns(key=rows["key"], gone=True)


@pytest.mark.parametrize("seed", range(2))
def test_any_history_settles_to_the_results_of_a_fresh_import(photos, seed):
    rng = np.random.default_rng(seed)
    kept, doomed = (part := photos.sample(fraction=1, shuffle=True, seed=seed))[1000:], part[:1000]
    drafts = kept.sample(1500, seed=seed).with_columns(pl.col("lat") + 0.003, tags=pl.lit("draft"))
    run = Run(photos).send(pl.concat([drafts, doomed]))
    cuts = [0, *np.sort(rng.integers(0, kept.height, 5)), kept.height]
    for start, end in pairwise(cuts):
        run.send(kept[start:end])
        if rng.random() < 0.3:
            run.settle()
    run.send(removals(doomed)).send(kept[:300])
    assert_same(run.settle(), Run(photos).send(kept))


def test_between_fits_each_spot_counts_exactly_the_photos_in_its_cells(photos):
    run = (
        Run(photos)
        .send(photos[:6000])
        .send(photos[6000:9000])
        .send(removals(photos[:2000]))
        .send(photos[9000:])
    )
    current = photos[2000:].filter(pl.col("accuracy").fill_null(16) > 11)
    placed = current.with_columns(cell=cell_keys(*current["lat", "lon"].to_numpy().T, 5)).join(
        run.tables["cells"], left_on="cell", right_on="key"
    )
    for level in ALL_LEVELS:
        visits = placed.group_by("person", key=level_name(level)).agg(photos=pl.len())
        support = run.tables["voices"].select("support", person="key")
        local, visits = pl.col("person") % 101 / 100, visits.join(support, on="person", how="left")
        sums = visits.group_by("key").agg(
            people=pl.len(),
            photos=pl.col("photos").sum(),
            locals=local.sum(),
            visitors=(1 - local).sum(),
            locals_support=(local * pl.col("support")).sum(),
            visitors_support=((1 - local) * pl.col("support")).sum(),
        )
        sides = sums["locals", "visitors"].to_numpy(), sums["locals_support", "visitors_support"].to_numpy()
        locals_, visitors = heard_by_side(*sides).T
        expected = sums.select("key", "people", "photos", local_share=locals_ / (locals_ + visitors))
        listed = run.tables["spots"].filter(level=level).select(expected.columns)
        assert_frame_equal(listed, expected.filter(pl.col("people") >= 5).sort("key"), check_dtypes=False)


def test_haste_leaves_only_new_spots_for_the_next_full_score(photos):
    hasty, thorough = (Run(photos).send(photos[:9000]) for _ in range(2))
    figures, lacking = ["key", "level", "people", "photos", "local_share", "batch_locals", "batch_key"], set()
    for number, rows in enumerate(photos[9000:9400].iter_slices(40)):
        scores = rows.select(key="person", gone=False, authority=number / 10).unique("key")
        for run in (hasty, thorough):
            run.model.apply("scores", scores)
            run.send(rows, hasty=run is hasty)
        shown, every = (run.tables["spots"].select(figures) for run in (hasty, thorough))
        assert_frame_equal(shown, every.join(shown, on="key", how="semi").sort("key"), abs_tol=1e-9)
        lacking.update(every.join(shown, on="key", how="anti")["level"])
    assert lacking
    hasty.model.score(hasty.tables)
    assert hasty.tables["spots"]["key"].equals(every["key"])


def test_photos_that_arrive_during_a_fit_are_counted_and_do_not_disturb_it(photos):
    run = Run(photos).send(photos[:8000])
    work = run.model.fit("main")
    run.send(photos[8000:]).send(removals(photos[:500]))
    run.model.install("main", work())
    run.model.score(run.tables)
    calm = Run(photos).send(photos[:8000]).settle()
    calm.send(pl.concat([photos[8000:], removals(photos[:500])]))
    assert_same(run, calm)


def test_a_removed_photo_loses_its_link_before_the_next_fit(photos):
    run = Run(photos).send(photos)
    busiest = run.tables["spots"].sort("people")["key"][-1]
    shown = run.tables["details"].filter(key=busiest)["links"][0][0]
    run.send(removals(photos.filter(url=shown["url"])))
    assert shown["url"] not in run.tables["details"]["links"].explode().struct.field("url")


def test_removing_every_photo_leaves_no_spot(photos):
    run = Run(photos).send(photos).send(removals(photos))
    assert run.tables["spots"].is_empty()
    assert run.settle().tables["cells"].is_empty()
    assert run.tables["summary"]["people"].item() == 0


def test_a_pile_on_one_coordinate_and_a_prolific_person_count_by_people(photos):
    many = photos[np.arange(250_000) % photos.height].with_columns(
        key=np.arange(250_000, dtype=np.uint64), accuracy=16
    )
    pile = many[:50_000].with_columns(lat=35.2101, lon=135.9102)
    alone = many[50_000:].with_columns(pl.col("lat") - 0.5, person=pl.lit(7, pl.UInt64))
    spots = Run(photos).send(pl.concat([pile, alone], how="vertical_relaxed")).tables["spots"]
    assert spots.select("people", "photos").unique().rows() == [(pile["person"].n_unique(), 50_000)]
    assert sorted(spots["level"]) == [-1, 0, 1, 2, 3, 4]
