"""A city's spots as they stand: who is counted where, and what each spot is like."""

import numpy as np
import polars as pl

from byway.core.arrays.table import Keys, Rows
from byway.core.arrays.tally import Tally, padded
from byway.core.privacy.batches import BatchedTally, whole_batches
from byway.core.spots import curation
from byway.core.spots.clustering.geotags import picked_cells
from byway.core.spots.clustering.levels import ALL_LEVELS, CELL_M, PLACES, SIGHT_LEVEL, level_name, place_keys
from byway.core.spots.clustering.spot_tree import SpotTree
from byway.core.spots.context import Context
from byway.core.spots.curation import Flags
from byway.core.spots.describing import DESCRIPTION, Describer, Fit
from byway.core.spots.naming import name_spots
from byway.core.spots.photos import DAY_S, Photos
from byway.core.spots.places.city_map import CityMap
from byway.core.spots.places.finder import PlaceFinder
from byway.core.spots.places.kinds import PRIVATE_KINDS
from byway.core.spots.places.profiles import with_profiles
from byway.core.spots.scoring import obscurity, quality
from byway.core.spots.scoring.seasons import Calendar
from byway.core.spots.scoring.verdict import compared
from byway.core.spots.tables import DETAILS, POSITION, SPOTS
from byway.geo.grid import cell_centers

# A small spot is described again when a photo leaves or, along with others, when its people double.
# A larger one waits for the settling.
_STEADY_PEOPLE = 20
# A place is expected to be like the others in its area of this level.
_NEIGHBOURHOOD_LEVEL = 1


class CitySpots:
    """When built, it is a pure function of the city's photos, marks and map. `update` keeps it current."""

    def __init__(self, context: Context, photos: Photos, marks: pl.DataFrame, city_map: CityMap) -> None:
        self._context, self.marks, self._map = context, marks.clear(), city_map
        self.exclusions = curation.of_kind(marks, "exclude")
        self.tree = SpotTree((context.city.lat, context.city.lon))
        self._visits, self._patch_visits, self._years = BatchedTally(context.floors), Tally(), Tally()
        # By place: the people who have changed or removed a photo there since the fit.
        self._retractions = Tally()
        # By photo: where and in which year it is counted.
        self._patch_of, self._year_of = np.zeros((2, 0), np.int64)
        # By person: how many of their photos are counted.
        self._photos_of = np.zeros(0, np.int64)
        # By spot.
        self._described_people = np.zeros(0, np.int64)
        self._private, self._undelivered = np.zeros((2, 0), bool)
        self._standing = curation.Visibility(*np.zeros((4, 0), bool))
        self._fit: Fit | None = None
        rows = photos.table.live_rows()
        self.tree.leave_out(picked_cells(photos, rows, context.city))
        self._find_places(photos, rows)
        self._profiles = self._with_profiles(DESCRIPTION.to_frame())
        self.update(photos, rows, marks)

    def update(self, photos: Photos, rows: Rows, marks: pl.DataFrame) -> None:
        """Recounts the distinct photo `rows`, and describes the spots that need it. Exclusions are fixed."""
        self._patch_of = padded(self._patch_of, len(photos.table), -1)
        self._year_of = padded(self._year_of, len(photos.table))
        self._photos_of = padded(self._photos_of, len(photos.people))
        counted = rows[self._patch_of[rows] >= 0]
        left = self.tree.holders(self._patch_of[counted])
        self._count(photos, counted, -1)
        self._retractions.add(left[PLACES], photos.table["person"][counted], 1)
        self._patch_of[counted] = -1
        self._count(photos, self._place(photos, rows[photos.table["live"][rows]]), 1)

        size = len(self.tree.spots)
        before = self._described_people = padded(self._described_people, size)
        people, floors = self._visits.people, self._context.floors
        due = (before == 0) & (people >= floors.spot)
        due[left] |= (before[left] > 0) & (people[left] < max(_STEADY_PEOPLE, floors.spot, floors.links))
        if len(counted):
            self._unlink(photos.table["key"][counted])
            due[self._profiles.filter(self._unsupported())["spot"].to_numpy()] = True
        if marks is not self.marks or due.any():
            due |= (before > 0) & (before < _STEADY_PEOPLE) & (people >= 2 * before)
            self._describe(photos, due, marks)

    def spots(self, authority: obscurity.Floats, person_keys: Keys) -> tuple[pl.DataFrame, dict[str, float]]:
        """The `SPOTS` with enough people, scored by each person's `authority`, and each level's baseline."""
        table, floor = self.tree.spots, self._context.floors.spot
        level, people = table["level"].astype(np.int64), self._visits.people
        crowds = obscurity.Crowds.of(people, self._visits.sum, np.where(self._photos_of > 0, authority, 0))
        baselines = np.array([crowds.baseline(level == each) for each in ALL_LEVELS])
        neighbourhoods = self._neighbourhoods()
        expected = np.where(
            level == PLACES, crowds.around(neighbourhoods, baselines[PLACES]), baselines[level]
        )
        scores = crowds.obscurity(baselines[level], expected) | {
            "local_share": crowds.local_share,
            "expected": expected,
            "scored": crowds.scored,
            "neighbourhood": np.append(table["key"], table["key"])[neighbourhoods].view(np.int64),
            **self._visits.batches(authority, person_keys),
        }
        spots = self._profiles.with_columns(self._names)
        rows = spots["spot"].to_numpy()
        # It changes only along with the descriptions, which must never say more than it allows.
        visibility = curation.Visibility(*(padded(flags, len(level)) for flags in self._standing))
        parent = table["parent"][rows]
        spots = spots.with_columns(
            level=level[rows],
            parent=np.where(parent >= 0, table["key"][parent], spots["parent"].to_numpy()),
            hidden=curation.with_thin_parents(self.tree, visibility, people, floor)[rows],
            withheld=visibility.withheld[rows],
            shown=visibility.shown[rows],
            people=people[rows],
            photos=self._visits.photos[rows],
            **{name: values[rows] for name, values in scores.items()},
            line=pl.when(role="line").then(pl.col("term").fill_null("")),
        ).pipe(compared)
        named = {f"baseline_{level_name(each)}": float(baselines[each]) for each in ALL_LEVELS}
        named |= {f"visits_{level_name(each)}": crowds.scored[level == each].sum() for each in ALL_LEVELS}
        return spots.select(SPOTS.names()).cast(SPOTS), named

    def take_details(self) -> pl.DataFrame:
        """The `DETAILS` and `POSITION` of the spots described since the last call."""
        fresh = self._profiles.filter(self._undelivered[self._profiles["spot"].to_numpy()])
        self._undelivered[:] = False
        return fresh.select(*DETAILS, *POSITION)

    def cells(self, start: int = 0) -> pl.DataFrame:
        """The cells from row `start` on that are in a spot, with its key at each level. Rows never change."""
        rows = start + np.flatnonzero(self.tree.cells["patch"][start:] >= 0)
        held = self.tree.spots["key"][self.tree.holders(self.tree.cells["patch"][rows])]
        return pl.DataFrame(
            {"key": self.tree.cells["key"][rows], **{level_name(n): held[n] for n in ALL_LEVELS}}
        )

    def evidence(self, authority: obscurity.Floats) -> dict[str, int]:
        """What the city's lists rest on."""
        years = np.flatnonzero(self._years.people >= self._context.floors.figure)
        return obscurity.evidence(authority[self._photos_of > 0], int(self._photos_of.sum()), years)

    def _find_places(self, photos: Photos, rows: Rows) -> None:
        """Draws the whole tree, and gives each of its cells a place."""
        cells = self._new_cells(photos, rows)
        cells = cells[np.argsort(self.tree.cells["key"][cells])]
        number = np.full(len(self.tree.cells), -1)
        number[cells] = np.arange(len(cells))
        cell_of = number[self.tree.cells.find(photos.table["cell"][rows])]
        rows, cell_of = rows[cell_of >= 0], cell_of[cell_of >= 0]
        self._calendar = Calendar.of(photos.table["person"][rows], photos.table["local_s"][rows] // DAY_S)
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
        )
        self.tree.attach(cells, self._finder.keys)
        sights = self._finder.places.filter(
            pl.col("lat").is_not_null(), pl.col("role").is_in(["ground", "sight"])
        )
        self._sights = sights["key"].to_numpy()

    def _new_cells(self, photos: Photos, rows: Rows) -> Rows:
        """Adds the photos' new cells to the tree, and returns those that are not excluded."""
        cells, first = photos.table["cell"][rows], len(self.tree.cells)
        new = self.tree.cells.find(cells) < 0
        if new.any():
            barred = np.zeros(new.sum(), bool)
            if self.exclusions.height:
                barred = curation.excluded(self.exclusions, *cell_centers(cells[new], CELL_M))
                self.tree.leave_out(cells[new][barred])
            self.tree.extend(photos.frame(rows[new][~barred], "cell", "local_s", "key"))
        return first + np.flatnonzero(self.tree.cells["leaf"][first:] >= 0)

    def _place(self, photos: Photos, rows: Rows) -> Rows:
        """Finds the patch of each photo, and returns those that have one."""
        if len(cells := self._new_cells(photos, rows)):
            self.tree.attach(cells, self._finder.assign(*self.tree.points(cells)))
        self._patch_of[rows] = self.tree.cells["patch"][self.tree.cells.find(photos.table["cell"][rows])]
        self._year_of[rows] = photos.table["month"][rows] // 12 + 1970
        return rows[self._patch_of[rows] >= 0]

    def _count(self, photos: Photos, rows: Rows, sign: int) -> None:
        people, patches = photos.table["person"][rows], self._patch_of[rows]
        visits = self.tree.holders(patches).ravel(), np.tile(people, len(ALL_LEVELS))
        self._visits.add(*visits, sign)
        self._visits.queue(
            *visits, np.tile(photos.table["local_s"][rows], len(ALL_LEVELS)), photos.people["key"]
        )
        self._patch_visits.add(patches, people, sign)
        self._years.add(self._year_of[rows], people, sign)
        np.add.at(self._photos_of, people, sign)

    def _neighbourhoods(self) -> Rows:
        """For each place, the area that holds its busiest patch. An area has a number of its own."""
        holders, size = self.tree.holders(), len(self.tree.spots)
        order = np.lexsort((self.tree.patches["key"], self._patch_visits.people))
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

    def _visibility(self) -> curation.Visibility:
        self._private = padded(self._private, len(self.tree.spots))
        public = np.isin(self.tree.spots["key"], self._sights)
        return curation.visibility(self.tree, self.located, self._private, public, self._patch_visits.people)

    def _describe(self, photos: Photos, due: Flags, marks: pl.DataFrame) -> None:
        self.located = curation.locate(marks, self.tree, self._finder.places, self._patch_visits.people)
        # A spot in or around what was just hidden or shown has other words and photos to show.
        now, then = self._visibility(), self._standing
        due[self.tree.holders(np.flatnonzero(now.muted != padded(then.muted, len(now.muted))))] = True
        due |= padded(then.hidden, len(due)) & ~now.hidden
        enough = self._visits.people >= self._context.floors.spot
        self._private &= ~due
        self._undelivered = padded(self._undelivered, len(due)) | due
        self._described_people[due] = (self._visits.people * enough)[due]
        kept = self._profiles.filter(~due[self._profiles["spot"].to_numpy()])
        fresh = (
            [self._with_profiles(pl.concat(self._descriptions_of(photos, due & enough)))]
            if (due & enough).any()
            else []
        )
        self._profiles = pl.concat([kept, *fresh]).rechunk()
        self._rename(marks)

    def _with_profiles(self, described: pl.DataFrame) -> pl.DataFrame:
        keyed = described.with_columns(key=self.tree.spots["key"][described["spot"].to_numpy()])
        return with_profiles(keyed, self._finder, self._map, self.tree.origin)

    def _rename(self, marks: pl.DataFrame) -> None:
        self.marks, self._standing = marks, self._visibility()
        rows, hidden = self._profiles["spot"].to_numpy(), self._standing.hidden
        holders = self.tree.holders()
        visits = self._patch_visits.people * ~self._standing.muted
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
            level=self.tree.spots["level"][rows], people=self._visits.people[rows], hidden=hidden[rows]
        )
        mapped = self._map.places.frame.with_columns(key=place_keys(self._map.places["key"]))
        # A part is no landmark, since it may be another name for a hidden place.
        mapped = mapped.with_columns(whole=pl.col("key").is_in(self._finder.places["key"].implode()))
        self._names = name_spots(spots, contents, self.located, mapped, self._context.city)

    def _descriptions_of(self, photos: Photos, due: Flags) -> list[pl.DataFrame]:
        """Describes the `due` spots, and notes which are private. The first call fits the whole city."""
        first, held = self._fit is None, self.tree.holders()
        wanted = np.append(due[held].any(axis=0) | first, False)
        rows = np.flatnonzero(wanted[self._patch_of])
        patch_of = self._patch_of[rows]
        describer = Describer(
            self._context, photos, rows, patch_of, held[PLACES, patch_of], self._calendar, self._fit
        )
        self._fit = describer.fit
        places = pl.DataFrame(
            {"key": self.tree.spots["key"][held[PLACES]], "people": self._visits.people[held[PLACES]]}
        )
        places = places.join(self._finder.places, on="key", how="left", maintain_order="left")
        depth, patch = np.nonzero(due[held])
        members = pl.DataFrame({"patch": patch, "spot": held[depth, patch], "depth": depth})
        batched = places.with_columns(people=whole_batches(places["people"].to_numpy(), self._context.floors))
        members = members.hstack(places.select(standing=quality.standing())[patch])
        members = members.hstack(batched.select(batch_standing=quality.standing())[patch])
        self._note_private(describer, members, places)
        visibility = self._visibility()
        members = members.with_columns(
            muted=visibility.muted[patch] & ~(visibility.hidden & visibility.withheld)[held[depth, patch]]
        )
        # A level at a time bounds the memory of a whole city; all at once is quicker for a few spots.
        return [describer.describe(part) for part in (members.partition_by("depth") if first else [members])]

    def _note_private(self, describer: Describer, members: pl.DataFrame, places: pl.DataFrame) -> None:
        """`places` has each patch's place. A mapped park or museum is no home, whatever is written there."""
        public = np.isin(places["key"].to_numpy(), self._sights)
        small = members.filter(pl.col("depth") >= SIGHT_LEVEL, ~public[members["patch"].to_numpy()])
        self._private[describer.words.private_spots(small).to_numpy()] = True
        self._private[
            self.tree.patches["place"][places["kind"].is_in(PRIVATE_KINDS).fill_null(False).to_numpy()]
        ] = True
