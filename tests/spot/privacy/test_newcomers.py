"""One newcomer comes to each of Dresden's places, and a reader looks before and after to guess who is local.

`pytest -s` prints how often they guess right.
"""

from datetime import datetime

import numpy as np
import polars as pl
import pytest

from byway import analyze
from byway.geo.grid import distance_m
from byway.spot.requests import read_query
from byway.spot.watched import Edition
from byway.v1.spot_pb2 import ListSpotsRequest
from tests.spot.privacy.dresden import CHANCE_AT_MOST, answers, best_guess, listed

SECRETS = [bytes([number]) for number in range(1, 6)]


def arrivals(dresden, when):
    """The city before, and twice after: each newcomer is a local in one and a visitor in the other."""
    authority = dict(dresden.plain.users().select("user_id", "authority").rows())
    photos = dresden.photos.with_columns(pl.col("taken_at").str.to_datetime(strict=False))
    before = analyze(photos, authority=authority)
    # Each stands where someone has stood before, so that the places are drawn as they were.
    stood = before.photos().drop_nulls("spot_id").sort("photo_id").unique("spot_id", keep="last")
    stood = stood.sort("spot_id")
    new = stood.select("lat", lng="lon", user_id="spot_id", photo_id="spot_id", taken_at=pl.lit(when))
    everyone, local = (
        pl.concat([photos, new], how="diagonal_relaxed"),
        np.random.default_rng(1).random(new.height) < 0.5,
    )
    afters = []
    for locals_ in (local, ~local):
        scores = authority | dict(zip(new["user_id"], np.where(locals_, 0.95, 0.05).tolist(), strict=True))
        afters.append(
            (analyze(everyone, authority=scores), stood.select("spot_id", "lat", "lon", local=locals_))
        )
    return before, afters


@pytest.fixture(scope="module")
def today(dresden):
    return arrivals(dresden, datetime(2025, 6, 4))


def polled(before, after):
    return listed(before), listed(after)


def watched(before, after):
    """The list that a watcher holds at first, and then."""
    query, first = read_query(ListSpotsRequest()), listed(before)
    old, new = (Edition(each.listed(query, ""), each.gate and each.floors) for each in (before, after))
    events, _ = new.after(old.held)
    figures = ("spot_id", "obscurity", "locals", "visitors", "lat", "lon")
    told = [[getattr(event.spot, name) for name in figures] for event in events if event.spot.people]
    return first, first.update(pl.DataFrame(told, first.select(figures).schema, orient="row"), on="spot_id")


def changes(city, look, secrets):
    """Each place with its newcomer, and its figures before and `_after`."""
    before, afters = city
    looks = (
        (look(answers(before, secret), answers(after, secret)), newcomers)
        for after, newcomers in afters
        for secret in secrets
    )
    return pl.concat(
        old.join(new, on="spot_id", suffix="_after").join(newcomers, on="spot_id", suffix="_stood")
        for (old, new), newcomers in looks
    )


def right_guesses(changed):
    def rise(name):
        return pl.col(f"{name}_after") - pl.col(name)

    signs = changed.select("local", lean=rise("obscurity"), heads=rise("locals") - rise("visitors"))
    assert signs.height > 300
    locals_, visitors = signs.filter("local"), signs.filter(~pl.col("local"))
    return max(best_guess(locals_[name].to_numpy(), visitors[name].to_numpy()) for name in ("lean", "heads"))


@pytest.mark.parametrize(("look", "most"), [(watched, CHANCE_AT_MOST), (polled, 0.62)])
def test_only_exact_figures_tell_whether_a_newcomer_is_local(today, look, most):
    exact, protected = (right_guesses(changes(today, look, secrets)) for secrets in ([None], SECRETS))
    print(f"exact figures {exact:.1%}, a reader's {protected:.1%}")
    assert exact > 0.9
    assert protected <= most


def test_a_watcher_learns_no_more_of_a_newcomer_whose_photo_is_old(dresden):
    city = arrivals(dresden, datetime(2011, 6, 4))
    watcher, poller = (right_guesses(changes(city, look, SECRETS)) for look in (watched, polled))
    print(f"a watcher {watcher:.1%}, and a reader who asks again {poller:.1%}")
    assert watcher <= CHANCE_AT_MOST
    assert poller <= 0.8


def test_most_places_counts_do_not_show_that_one_person_has_come(today):
    changed = changes(today, polled, SECRETS[:1])
    moved = changed.select((pl.col(name) != pl.col(f"{name}_after")) for name in ("locals", "visitors"))
    print(f"{(share := moved.max_horizontal().mean()):.1%} do")
    assert share < 0.4


@pytest.mark.parametrize("look", [watched, polled])
def test_only_exact_positions_move_towards_a_newcomer(today, look):
    def nearer(secrets):
        changed = changes(today, look, secrets)
        old, new = (
            distance_m(*changed.select(f"lat{when}", f"lon{when}", "lat_stood", "lon_stood").to_numpy().T)
            for when in ("", "_after")
        )
        return np.sign(old - new).mean()

    exact, protected = nearer([None]), nearer(SECRETS[:1])
    print(f"nearer less further: exact positions {exact:.1%}, a reader's {protected:.1%}")
    assert exact > 0.3
    assert protected <= (0 if look is watched else 0.03)
