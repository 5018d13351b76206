"""A city's spots as they stand: who is counted where, and what each spot is like."""

import numpy as np
import polars as pl

from byway.core.arrays.table import Keys, Rows
from byway.core.arrays.tally import Tally, distinct_pairs, padded
from byway.core.privacy.batches import whole_batches
from byway.core.records.fields import DAY_S
from byway.core.spots.clustering.geotags import picked_cells
from byway.core.spots.clustering.levels import ALL_LEVELS, CELL_M, PLACES, SIGHT_LEVEL, level_name, place_keys
from byway.core.spots.clustering.spot_tree import SpotTree
from byway.core.spots.context import Context
from byway.core.spots.counts import Counts
from byway.core.spots.curation.curated import Curation
from byway.core.spots.curation.ground import Flags, within
from byway.core.spots.curation.locating import of_kind
from byway.core.spots.curation.struck import Telltales
from byway.core.spots.curation.visibility import Visibility
from byway.core.spots.describing import DESCRIPTION, Describer, Fit
from byway.core.spots.naming import name_spots
from byway.core.spots.photos import Photos
from byway.core.spots.places.city_map import CityMap
from byway.core.spots.places.finder import PlaceFinder
from byway.core.spots.places.kinds import PRIVATE_KINDS
from byway.core.spots.places.profiles import with_profiles
from byway.core.spots.scoring import obscurity, quality
from byway.core.spots.scoring.events import Calendar
from byway.core.spots.scoring.verdict import compared
from byway.core.spots.tables import DETAILS, POSITION, SPOTS
from byway.core.spots.text.spot_words import speak_of_home
from byway.core.spots.voices.hearing import backing, heard
from byway.core.spots.voices.voices import Voices
from byway.core.visits.seasons import Sample, unless_overrun
from byway.geo.grid import cell_centers

# Describing a level at a time bounds the memory of a large city. For a small one, all at once is quicker.
_PHOTOS_AT_ONCE = 10_000
# A small spot is described again when a photo leaves or, along with others, when its people double.
# A larger one waits for the settling.
_STEADY_PEOPLE = 20
# A place is expected to be like the others in its area of this level.
_NEIGHBOURHOOD_LEVEL = 1


class CitySpots:
    """When built, it is a pure function of the city's photos, marks and map. `update` keeps it current."""

    def __init__(self, context: Context, photos: Photos, marks: pl.DataFrame, city_map: CityMap) -> None:
        self._context, self._map = context, city_map
        self.exclusions = of_kind(marks, "exclude")
        self.tree = SpotTree((context.city.lat, context.city.lon))
        self._counts = Counts(self.tree, context.floors)
        # By place: the people who have changed or removed a photo there since the fit.
        self._retractions = Tally()
        # By spot.
        self._described_people = np.zeros(0, np.int64)
        self._private, self._vouched, self._undelivered = np.zeros((3, 0), bool)
        self._standing = Visibility(*np.zeros((3, 0), bool))
        self._telltales = Telltales()
        self._fit: Fit | None = None
        rows = photos.table.live_rows()
        self.tree.leave_out(picked_cells(photos, rows, context.city))
        self._find_places(photos, rows, marks)
        self._profiles = self._with_profiles(DESCRIPTION.to_frame())

        placed, everything = self._counts.put(photos, rows), np.ones(len(self.tree.spots), bool)
        self._review(photos, placed)
        describer = self._read(photos, everything)
        # Only now is it known which spots are private, and so where each photo counts.
        self._counts.included = self._counts.included[:, :0]
        self._review(photos, rows[:0])
        self._counts.count(photos, placed)
        self._describe(describer, everything)

    def update(self, photos: Photos, rows: Rows, marks: pl.DataFrame, hasty: bool = False) -> None:
        """Recounts the distinct photo `rows`, and describes the spots that need it. Exclusions are fixed.

        If `hasty`, a spot that has just come to have enough people is left for another update, unless it may
        have to be hidden.
        """
        counts, counted = self._counts, self._counts.among(rows)
        had_enough = counts.spots.people >= self._context.floors.spot
        left = self.tree.holders(counts.patch_of[counted])
        self._retractions.add(left[PLACES], photos.table["person"][counted], 1)
        struck, patches, moved = self.curation.struck, len(self.tree.patches), rows[:0]
        if remarked := marks is not self.curation.marks:
            self._take_marks(marks)
            moved = counts.misplaced(photos)
            rows = np.union1d(rows, moved)
        counts.remove(photos, rows)
        rows = rows[photos.table["live"][rows]]
        if len(cells := self._new_cells(photos, rows)):
            self.curation.locator.attach(cells, self._finder.assign(*self.tree.points(cells)))
        placed = counts.put(photos, rows)
        if remarked or len(self.tree.patches) > patches:
            due = self._review(photos, placed)
        else:
            due = np.zeros(len(self.tree.spots), bool)
            self._telltales.update(photos, placed, struck)
        counts.count(photos, placed)

        before = self._described_people = padded(self._described_people, len(due))
        people, floors = counts.spots.people, self._context.floors
        new = (before == 0) & (people >= floors.spot)
        due[left] |= (before[left] > 0) & (people[left] < max(_STEADY_PEOPLE, floors.spot, floors.links))
        due[self.tree.holders(counts.patch_of[counts.among(moved)])] = True
        if len(counted):
            self._unlink(photos.table["key"][counted])
            due[self._profiles.filter(self._unsupported())["spot"].to_numpy()] = True
        if self.curation.struck is not struck:
            self._undelivered[:] = True
        crossed = new & ~padded(had_enough, len(new))
        pressing = self.curation.struck is not struck or due.any()
        if pressing or (self._may_be_private(photos, crossed) if hasty else new.any()):
            due |= new | (before > 0) & (before < _STEADY_PEOPLE) & (people >= 2 * before)
            self._redescribe(photos, due)

    def spots(
        self, authority: obscurity.Floats, photos: Photos, hasty: bool = False
    ) -> tuple[pl.DataFrame, dict[str, float]]:
        """The `SPOTS` with enough people, scored by each person's `authority`, and each level's baseline."""
        table = self.tree.spots
        level, people = table["level"].astype(np.int64), self._counts.spots.people
        support, voice = self._voices.support(photos), self._voices.of(photos)
        totals = self._counts.spots.totals(authority, support, voice, photos.people["key"], hasty)
        crowds = obscurity.Crowds.of(people, totals.sides)
        baselines = np.array([crowds.baseline(level == each) for each in ALL_LEVELS])
        neighbourhoods = self._neighbourhoods()
        expected = np.where(
            level == PLACES, crowds.around(neighbourhoods, baselines[PLACES]), baselines[level]
        )
        scores = crowds.scores(baselines[level], expected) | {
            "local_share": crowds.local_share,
            "expected": expected,
            "scored": crowds.scored,
            "neighbourhood": np.append(table["key"], table["key"])[neighbourhoods].view(np.int64),
            "heard": heard(crowds.people, totals.support),
            "backing": backing(totals.voices),
            **totals.batches,
        }
        spots = self._profiles.with_columns(self._names)
        rows = spots["spot"].to_numpy()
        parent = table["parent"][rows]
        spots = spots.with_columns(
            level=level[rows],
            parent=np.where(parent >= 0, table["key"][parent], spots["parent"].to_numpy()),
            hidden=self._standing.hidden[rows],
            people=people[rows],
            photos=self._counts.spots.photos[rows],
            **{name: values[rows] for name, values in scores.items()},
            line=pl.when(role="line").then(pl.col("term").fill_null("")),
        )
        spots = compared(spots).with_columns(unless_overrun())
        named = {f"baseline_{level_name(each)}": float(baselines[each]) for each in ALL_LEVELS}
        named |= {f"visits_{level_name(each)}": crowds.scored[level == each].sum() for each in ALL_LEVELS}
        return spots.select(SPOTS.names()).cast(SPOTS), named

    def take_details(self) -> pl.DataFrame:
        """The `DETAILS` and `POSITION` of the spots described since the last call."""
        rows = self._profiles["spot"].to_numpy()
        fresh = self._profiles.with_columns(
            hidden=self._standing.hidden[rows], own_name=pl.when(pl.col("role") != "line").then("name")
        ).filter(self._undelivered[rows])
        self._undelivered[:] = False
        return self.curation.cleaned(fresh).select(*DETAILS, *POSITION)

    def cells(self, start: int = 0) -> pl.DataFrame:
        """The cells from row `start` on that are in a spot, with its key at each level, and the keys of
        their patch and district.

        Rows change only with the marks.
        """
        rows = start + np.flatnonzero(self.tree.cells["patch"][start:] >= 0)
        patches = self.tree.cells["patch"][rows]
        held = self.tree.spots["key"][self.tree.holders(patches)]
        keys = {"key": self.tree.cells["key"][rows], "patch": self.tree.patches["key"][patches]}
        keys["district"] = self._map.districts.keys_at(self.tree.points(rows)[0])
        return pl.DataFrame(keys | {level_name(n): held[n] for n in ALL_LEVELS})

    def districts(self, cells: pl.DataFrame) -> pl.DataFrame:
        """The `DISTRICTS` that these `cells` lie in or among."""
        return self._map.districts.table(cells["district"].unique().to_numpy())

    def voices(self, photos: Photos) -> pl.DataFrame:
        """(key, support) for the people who have a photo that counts."""
        rows = np.flatnonzero(self._counts.photos_of > 0)
        return pl.DataFrame(
            {"key": photos.people["key"][rows], "support": self._voices.support(photos)[rows]}
        )

    def muted(self) -> pl.DataFrame:
        """The `key` of each patch whose photos count in hidden spots alone."""
        return pl.DataFrame({"key": self.tree.patches["key"][self._standing.muted]})

    def evidence(self, authority: obscurity.Floats) -> dict[str, int]:
        """What the city's lists rest on."""
        years = np.flatnonzero(self._counts.years.people >= self._context.floors.figure)
        return obscurity.evidence(
            authority[self._counts.photos_of > 0], int(self._counts.photos_of.sum()), years
        )

    def _find_places(self, photos: Photos, rows: Rows, marks: pl.DataFrame) -> None:
        """Draws the whole tree, and gives each of its cells a place."""
        cells = self._new_cells(photos, rows)
        cells = cells[np.argsort(self.tree.cells["key"][cells])]
        number = np.full(len(self.tree.cells), -1)
        number[cells] = np.arange(len(cells))
        cell_of = number[self.tree.cells.find(photos.table["cell"][rows])]
        rows, cell_of = rows[cell_of >= 0], cell_of[cell_of >= 0]
        self._voices = Voices.fit(photos, rows)
        dates = photos.table["person"][rows], photos.table["local_s"][rows] // DAY_S
        self._calendar, self._sample = Calendar.of(*dates), Sample.of(*dates)
        xy, leaf_xy = self.tree.points(cells)
        self._finder = PlaceFinder(
            self._context,
            self._map,
            photos,
            rows,
            cell_of,
            xy,
            self.tree.cells["leaf"][cells],
            leaf_xy,
            self._calendar,
            self._voices,
        )
        self.curation = Curation(marks, self._context, self.tree, self._finder)
        self.curation.locator.attach(cells, self._finder.keys)

    def _take_marks(self, marks: pl.DataFrame) -> None:
        """Cuts the patches along the grounds of other marks."""
        cells = np.flatnonzero(self.tree.cells["patch"] >= 0)
        places = self.tree.spots["key"][self.tree.patches["place"][self.tree.cells["patch"][cells]]]
        self.curation = Curation(marks, self._context, self.tree, self._finder)
        self.curation.locator.attach(cells, places)

    def _new_cells(self, photos: Photos, rows: Rows) -> Rows:
        """Adds the photos' new cells to the tree, and returns those that are not excluded."""
        cells, first = photos.table["cell"][rows], len(self.tree.cells)
        new = self.tree.cells.find(cells) < 0
        if new.any():
            barred = np.zeros(new.sum(), bool)
            if self.exclusions.height:
                barred = within(self.exclusions, *cell_centers(cells[new], CELL_M))
                self.tree.leave_out(cells[new][barred])
            self.tree.extend(photos.frame(rows[new][~barred], "cell", "local_s", "key"))
        return first + np.flatnonzero(self.tree.cells["leaf"][first:] >= 0)

    def _review(self, photos: Photos, uncounted: Rows) -> Flags:
        """Decides what is hidden and recounts by it. Returns the spots whose descriptions no longer hold."""
        self._private = padded(self._private, len(self.tree.spots))
        self._vouched = padded(self._vouched, len(self.tree.spots))
        hidden = self._standing.hidden
        now = self._standing = self.curation.review(self._private, self._vouched, self._counts.patches.people)
        due = padded(now.hidden[: len(hidden)] != hidden, len(self.tree.spots))
        due[self._counts.include(photos, ~now.muted | now.hidden[self.tree.holders()], uncounted)] = True
        retold = self._counts.among(self._telltales.update(photos, uncounted, self.curation.struck))
        due[self.tree.holders(self._counts.patch_of[retold])] = True
        return due

    def _neighbourhoods(self) -> Rows:
        """For each place, the area that holds its busiest patch. An area has a number of its own."""
        holders, size = self.tree.holders(), len(self.tree.spots)
        order = np.lexsort((self.tree.patches["key"], self._counts.patches.people))
        found = size + np.arange(size)
        found[holders[PLACES, order]] = holders[_NEIGHBOURHOOD_LEVEL, order]
        return found

    def _unlink(self, photo_keys: Keys) -> None:
        """A photo that was changed or removed stops being shown at once."""
        stale = pl.element().struct.field("key").is_in(pl.Series(photo_keys).implode())
        before = self._profiles["links"]
        after = before.list.filter(~stale)
        self._undelivered[self._profiles["spot"].filter(after.list.len() < before.list.len()).to_numpy()] = (
            True
        )
        self._profiles = self._profiles.with_columns(after)

    def _unsupported(self) -> pl.Expr:
        """Whether a profile has a name from people's words that too few of them may still stand behind."""
        retracted = padded(self._retractions.people, len(self.tree.spots))[self._profiles["spot"].to_numpy()]
        written = pl.col("name").is_not_null() & ~pl.col("mapped") & (pl.col("role") != "line")
        doubted = (pl.col("namers") - retracted < self._context.floors.figure) & (retracted > 0)
        return (written & doubted).fill_null(False)

    def _may_be_private(self, photos: Photos, spots: Flags) -> bool:
        """Whether reading these spots' photos could lead to hiding one."""
        level = self.tree.spots["level"]
        places = spots & (level == PLACES)
        if places.any() and self._places_of(np.flatnonzero(places))["kind"].is_in(PRIVATE_KINDS).any():
            return True
        small = places | spots & (level >= SIGHT_LEVEL)
        return small.any() and speak_of_home(photos, self._counts.held_by(small), self._context.vocabulary)

    def _redescribe(self, photos: Photos, due: Flags) -> None:
        """A spot that turns out to be private changes those around it, which are then due too."""
        describer, read = None, np.zeros_like(due)
        while (due & ~read).any():
            describer, read = self._read(photos, due), due
            due = due | self._review(photos, np.zeros(0, np.int64))
        self._describe(describer, due)

    def _describe(self, describer: Describer | None, due: Flags) -> None:
        enough = self._counts.spots.people >= self._context.floors.spot
        self._undelivered = padded(self._undelivered, len(due)) | due
        self._described_people = np.where(
            due, self._counts.spots.people * enough, padded(self._described_people, len(due))
        )
        profiles = [self._profiles.filter(~due[self._profiles["spot"].to_numpy()])]
        if describer and (due & enough).any():
            members = self._members(due & enough)
            large = due.all() and np.count_nonzero(self._counts.patch_of >= 0) > _PHOTOS_AT_ONCE
            parts = members.partition_by("depth") if large else [members]
            profiles.append(self._with_profiles(pl.concat(map(describer.describe, parts))))
        self._profiles = pl.concat(profiles).rechunk()
        self._rename()

    def _with_profiles(self, described: pl.DataFrame) -> pl.DataFrame:
        keyed = described.with_columns(key=self.tree.spots["key"][described["spot"].to_numpy()])
        return self.curation.placed(with_profiles(keyed, self._finder, self._map, self.tree.origin))

    def _rename(self) -> None:
        rows, hidden = self._profiles["spot"].to_numpy(), self._standing.hidden
        holders = self.tree.holders()
        visits = self._counts.patches.people * ~self._standing.muted
        areas = len(holders) - 1
        contents = pl.DataFrame(
            {
                "spot": holders[:PLACES].ravel(),
                "place": np.tile(holders[PLACES], areas),
                "visits": np.tile(visits, areas),
            }
        )
        contents = (
            contents.group_by("spot", "place").sum().filter(pl.col("visits") >= self._context.floors.figure)
        )
        self._profiles = self._profiles.with_columns(name=pl.when(~self._unsupported()).then("name"))
        spots = self._profiles.with_columns(
            level=self.tree.spots["level"][rows], people=self._counts.spots.people[rows], hidden=hidden[rows]
        )
        mapped = self._map.places.frame.with_columns(key=place_keys(self._map.places["key"]))
        # A part is no landmark, since it may be another name for a hidden place.
        mapped = mapped.with_columns(whole=pl.col("key").is_in(self._finder.places["key"].implode()))
        spots, mapped = self.curation.unnamed(spots), self.curation.landmarks(mapped)
        names = name_spots(spots, contents, self.curation.located, mapped, self._context.city)
        self._names = names.with_columns(spots["district"])

    def _read(self, photos: Photos, due: Flags) -> Describer:
        """Reads the `due` spots' photos, and notes which are private. The first call fits the city."""
        held, rows = self.tree.holders(), self._counts.held_by(due)
        patch_of = self._counts.patch_of[rows]
        # A hidden spot keeps its own name among its words, for the admin.
        audible = ~self._telltales.flags[rows] | self._standing.muted[patch_of]
        describer = Describer(
            self._context,
            photos,
            rows,
            patch_of,
            held[PLACES, patch_of],
            audible,
            self._calendar,
            self._sample,
            self._voices,
            self._fit,
        )
        self._fit = describer.fit

        small, people = held[SIGHT_LEVEL:], photos.table["person"][rows]
        patches, people = distinct_pairs(patch_of, people)
        spots, _ = distinct_pairs(small[:, patches].ravel(), np.tile(people, len(small)))
        judged = due & (np.bincount(spots, minlength=len(due)) >= self._context.floors.spot)
        places = self._places_of(held[PLACES])
        # A mapped park or museum is no home, whatever is written there.
        depth, patch = np.nonzero(judged[small] & ~self.curation.is_public(places["key"].to_numpy()))
        self._private &= ~due
        members = pl.DataFrame({"patch": patch, "spot": small[depth, patch]})
        self._private[describer.words.private_spots(members).to_numpy()] = True
        self._vouched &= ~due
        own = members.hstack(places.select(worth=pl.col("worth").fill_null(0))[patch])
        own = own.filter(self.tree.spots["level"][own["spot"].to_numpy()] == PLACES)
        self._vouched[describer.words.public_spots(own).to_numpy()] = True
        clinics = held[PLACES, places["kind"].is_in(PRIVATE_KINDS).fill_null(False).to_numpy()]
        self._private[clinics], self._vouched[clinics] = True, False
        return describer

    def _members(self, spots: Flags) -> pl.DataFrame:
        """The patches that count in each of some spots, as `Describer.describe` takes them."""
        held = self.tree.holders()
        places = self._places_of(held[PLACES]).with_columns(people=self._counts.spots.people[held[PLACES]])
        depth, patch = np.nonzero(spots[held] & self._counts.included)
        members = pl.DataFrame({"patch": patch, "spot": held[depth, patch], "depth": depth})
        batched = places.with_columns(people=whole_batches(places["people"].to_numpy(), self._context.floors))
        members = members.hstack(places.select(standing=quality.standing())[patch])
        return members.hstack(batched.select(batch_standing=quality.standing())[patch])

    def _places_of(self, spots: Rows) -> pl.DataFrame:
        keys = pl.DataFrame({"key": self.tree.spots["key"][spots]})
        return keys.join(self._finder.places, on="key", how="left", maintain_order="left")
