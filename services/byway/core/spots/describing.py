"""Describes spots from their photos: where, when, how good, and which photos to show."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from byway.core.arrays.groups import Groups
from byway.core.arrays.lazy import collect, schema_of
from byway.core.arrays.table import Rows
from byway.core.privacy.batch_figures import BATCH_FIGURES, TERM, batch_figures, queued
from byway.core.spots.context import Context
from byway.core.spots.photos import REACTIONS, Photos
from byway.core.spots.scoring import events, quality
from byway.core.spots.scoring.spread import radius_m
from byway.core.spots.text.spot_words import SpotWords, Usage
from byway.core.spots.text.words import printable
from byway.core.spots.voices.hearing import ESTABLISHED
from byway.core.spots.voices.voices import Voices
from byway.core.visits.seasons import Sample, as_months, event_months
from byway.core.visits.visits import Visits
from byway.geo.grid import project, unproject

_MOST_PHOTOS = 6
LINK_FIELDS = ("title", "url", "thumbnail_url", "license", "author")
_LINK = pl.Struct({"key": pl.UInt64, "person_key": pl.UInt64, **dict.fromkeys(LINK_FIELDS, pl.String)})
DESCRIPTION = schema_of(
    (pl.Int64, "spot last_active_year writers"),
    (pl.Float64, "lat lon radius_m standing appreciation attention outing appeal"),
    (pl.Boolean, "brief seasonal"),
    (pl.String, "subject"),
    (pl.List(pl.String), "terms"),
    (pl.List(pl.Int64), "term_people best_months batch_best_months event_months"),
    (pl.List(_LINK), "links"),
    (pl.List(TERM), "batch_terms"),
    *((dtype, name) for name, dtype in BATCH_FIGURES.items()),
)


@dataclass(frozen=True)
class Fit:
    """City-wide figures, frozen between one settling and the next."""

    norms: quality.Norms
    usage: Usage


class Describer:
    """Some photos summed up by visit (a person in a patch), ready to describe spots at any level.

    `patches` and `places` give each photo's patch and place. One that is not `heard` lends no word or link.
    Without a `fit`, the photos are taken to be the whole city's.
    """

    def __init__(
        self,
        context: Context,
        photos: Photos,
        rows: Rows,
        patches: Rows,
        places: Rows,
        heard: NDArray[np.bool_],
        calendar: events.Calendar,
        sample: Sample,
        voices: Voices,
        fit: Fit | None,
    ) -> None:
        self._context, self._photos, self._calendar, self._sample = context, photos, calendar, sample
        self._voice = voices.of(photos)
        self._origin = context.city.lat, context.city.lon
        x, y = project(photos.table["lat"][rows], photos.table["lon"][rows], self._origin).T
        columns = ("key", "person", "local_s", "timed", "worded", "linked", *REACTIONS)
        placed = photos.frame(rows, *columns).with_columns(
            patch=patches,
            sight=places,
            heard=heard,
            voice=self._voice[photos.table["person"][rows]],
            x=x,
            y=y,
            person_key=photos.people["key"][photos.table["person"][rows]],
        )
        placed, norms = quality.rate_photos(placed, fit.norms if fit else None)
        by_visit = Groups(placed, "patch", "person")
        self._visits = by_visit.rows("person_key", "voice").with_columns(
            *by_visit.means("x", "y", "appreciation", "attention", "outing"),
            photos=by_visit.sizes(),
            first_s=by_visit.min("local_s"),
            last_s=by_visit.max("local_s"),
        )
        self._dates = pl.DataFrame(photos.visits(patches, rows)._asdict()).rename({"group": "patch"})
        self.words = SpotWords(photos, placed, context, voices, fit.usage if fit else None)
        self.fit = fit or Fit(norms, self.words.usage)

        merit = pl.col("appreciation").fill_null(0).round(9)
        linked = (
            placed.lazy()
            .filter("linked", "heard", ~pl.col("row").is_in(self.words.private_rows.implode()))
            .select("patch", "person", "person_key", "row", "key", merit=merit)
        )
        # A spot's best photos are among the best of its patches.
        self._links = _best_by("patch", collect(linked))

    def describe(self, members: pl.DataFrame) -> pl.DataFrame:
        """A row of DESCRIPTION for each spot of `members`, (patch, spot, standing, batch_standing)."""
        people = queued(self._people(members), self._context.floors)
        spots = self._figures(people).sort("spot")
        with ThreadPoolExecutor(1) as beside:
            # That is NumPy's work, which leaves the other cores free.
            times = beside.submit(self._times, members, people, spots["spot"])
            batched = batch_figures(people, self._context.floors, self._origin)
            words = self.words.describe(members, people.select("spot", "person", "ticket"))
            links = self._best_photos(members, spots)
        lat, lon = unproject(spots.select("x", "y").to_numpy(), self._origin)
        spots = spots.with_columns(
            *times.result(),
            # Rounded twice, so that the order of a sum cannot tip an exact half.
            lat=lat.round(9).round(4),
            lon=lon.round(9).round(4),
        )
        for part in (batched, words, links):
            spots = spots.join(part, on="spot", how="left")
        lists = [name for name, dtype in DESCRIPTION.items() if dtype == pl.List]
        return spots.select(DESCRIPTION.names()).cast(DESCRIPTION).with_columns(pl.col(lists).fill_null([]))

    def _times(self, members: pl.DataFrame, people: pl.DataFrame, spots: pl.Series) -> list[pl.Series]:
        """The columns that say when people come to each of the `spots`, which are in order."""
        patches = members.select("patch", position=spots.search_sorted(members["spot"]))
        dates = self._dates.join(patches, on="patch").select("position", "person", "day")
        visits = Visits.of(*map(pl.Series.to_numpy, dates))
        brief, seasonal = self._events(visits, len(spots))
        seasons = self._seasons(visits, people, len(spots))
        return [*seasons, pl.Series("brief", brief), pl.Series("seasonal", seasonal)]

    def _seasons(self, visits: Visits, people: pl.DataFrame, size: int) -> list[pl.Series]:
        """A reader's months come from those who have a ticket. `people` is in the order of `visits`."""
        floors = self._context.floors
        has_ticket = people["ticket"].is_not_null().to_numpy()
        counted = visits.where(has_ticket[np.cumsum(visits.firsts()) - 1])
        return [
            as_months(self._sample.best_months(visits, size, floors), "best_months"),
            as_months(self._sample.best_months(counted, size, floors), "batch_best_months"),
            as_months(event_months(counted, size, floors), "event_months"),
        ]

    def _events(self, visits: Visits, size: int) -> tuple[events.Flags, events.Flags]:
        """A crowd of weak voices makes no event of a place where established people come all year."""
        spots, people, days = visits
        brief, seasonal = self._calendar.events(spots, people, days, size)
        known = (brief | seasonal)[spots] & (self._voice[people] >= ESTABLISHED)
        floor = self._context.floors.figure
        lasting = self._calendar.lasting(spots[known], people[known], days[known], size, floor)
        return brief & ~lasting, seasonal & ~lasting

    def _people(self, members: pl.DataFrame) -> pl.DataFrame:
        """Each person counts once, however many photos they took. In order of spot and person."""
        by_person = Groups(self._visits.join(members, on="patch", maintain_order="left"), "spot", "person")
        people = by_person.rows("person_key", "voice").with_columns(
            *by_person.means("x", "y", "appreciation", "attention", "outing", "standing", "batch_standing"),
            by_person.sum("photos"),
            by_person.min("first_s"),
            by_person.max("last_s"),
        )
        appeal = collect(self.words.appeal(members))
        return people.join(appeal, on=["spot", "person"], how="left", maintain_order="left").set_sorted(
            "spot"
        )

    def _figures(self, people: pl.DataFrame) -> pl.DataFrame:
        return people.group_by("spot").agg(
            pl.col("x", "y", "standing").mean(),
            *(quality.shrunk_mean(name).alias(name) for name in quality.BY_PERSON),
            people=pl.len(),
            radius_m=radius_m(),
            last_active_year=events.last_active_year(self._context.floors.figure),
        )

    def _best_photos(self, members: pl.DataFrame, spots: pl.DataFrame) -> pl.DataFrame:
        busy = spots.filter(pl.col("people") >= self._context.floors.links)
        heard = members.join(busy, on="spot", how="semi")
        best = _best_by("spot", self._links.join(heard, on="patch"))
        text = self._photos.text(best["row"].to_numpy(), *LINK_FIELDS)
        text = text.select(printable(pl.col(LINK_FIELDS)).fill_null(""))
        return (
            best.select("spot", links=best.select("key", "person_key").hstack(text).to_struct())
            .group_by("spot")
            .agg("links")
        )


def _best_by(place: str, links: pl.DataFrame) -> pl.DataFrame:
    """Each place's best photos in order, one a person."""
    by_person = Groups(links, place, "person")
    own_best = links.filter(pl.col("merit") == by_person.max("merit").gather(by_person.of_row))
    ranked = own_best.sort("merit", "key", descending=[True, False])
    each = ranked.unique([place, "person"], keep="first", maintain_order=True)
    return each.group_by(place).head(_MOST_PHOTOS)
