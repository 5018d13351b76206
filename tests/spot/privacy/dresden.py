"""Dresden's photos, with the truth of who was where, and a way to score guesses about that."""

from functools import cached_property

import numpy as np
import polars as pl

from byway import analyze
from byway.core.privacy.gate import Gate
from byway.formats.frames import frame_of
from byway.spot.answers import SpotAnswers
from byway.v1.spot_pb2 import ListSpotsRequest, Spot

VIEWPOINTS = 4
CHANCE_AT_MOST = 0.55


class Dresden:
    def __init__(self, folder):
        self.places = folder / "places.osm.pbf"
        photos = pl.read_csv(folder / "photos.csv.gz", infer_schema=False)
        self.photos = photos.select(
            pl.col("lat", "lng").cast(pl.Float64),
            photo_id="guid",
            user_id="user_guid",
            taken_at="post_create_date",
            title="post_body",
            tags=pl.col("hashtags").fill_null(""),
        )

    @cached_property
    def plain(self):
        return analyze(self.photos)

    @cached_property
    def chosen(self):
        """The 40 people who went to most viewpoints, the busiest first."""
        trails = visits(self.plain).group_by("user_id").len()
        return trails.sort("len", "user_id", descending=True)["user_id"][:40].to_list()

    def tagged(self, tags):
        """The analysis in which each photo also has the `tags` that an expression gives it."""
        return analyze(
            self.photos.with_columns(tags=pl.concat_str("tags", tags, separator=";", ignore_nulls=True))
        )


def visits(analysis, level=VIEWPOINTS):
    """(user_id, spot_id) for the listed spots of a level."""
    return analysis.photos(level=level).drop_nulls("spot_id").select("user_id", "spot_id").unique()


def answers(analysis, secret):
    """A reader's answers under this secret, or with None the admin's."""
    batch = analysis._spots.ranking
    gate = secret and Gate(secret.ljust(16), batch.floors)
    return SpotAnswers(batch.tables(analysis.city.id), batch.floors, None, gate)


def listed(answering, **request):
    """A whole list, as a frame."""
    return frame_of(Spot, answering.list_spots(ListSpotsRequest(limit=5000, **request)).spots)


def right_guesses(analysis, evidence_by_person, level=VIEWPOINTS):
    """The share of right guesses, over the people's visited spots and as many that they did not visit.

    The evidence is a number by spot id, and the guess is made at the threshold that does best. Each visited
    spot is paired with an unvisited one of nearly as many people, since anyone can guess the famous sights.
    """
    spots = analysis.spots(level=level).sort("spot_id")
    ids, people, went = spots["spot_id"].to_numpy(), spots["people"].to_numpy(), visits(analysis, level)
    pairs, random = [], np.random.default_rng(0)
    for person, evidence in evidence_by_person.items():
        visited = np.isin(ids, went.filter(user_id=person)["spot_id"].to_numpy())
        free = ~visited
        for spot in random.permutation(np.flatnonzero(visited)):
            alike = np.flatnonzero(free & (np.abs(people - people[spot]) <= 0.1 * people[spot]))
            if len(alike):
                free[other := random.choice(alike)] = False
                pairs.append((evidence.get(ids[spot], 0), evidence.get(ids[other], 0)))
    assert len(pairs) >= 300
    return best_guess(*np.array(pairs, float).T)


def best_guess(yes, no):
    """How often the best threshold tells the two kinds of evidence apart."""
    return max(((yes >= cut).mean() + (no < cut).mean()) / 2 for cut in np.unique([*yes, *no]))
