"""A city's spots as they stand: who is counted where, and what each spot is like."""

import numpy as np
import polars as pl

from byway.core.arrays.table import Keys, Rows
from byway.core.arrays.tally import Tally, padded
from byway.core.spots import curation
from byway.core.spots.clustering.geotags import picked_cells
from byway.core.spots.clustering.levels import CELL_M, DEFAULT_LEVEL, LEAF_LEVEL, LEVELS
from byway.core.spots.clustering.spot_tree import SpotTree
from byway.core.spots.describing import DESCRIPTION, Context, Describer, Fit
from byway.core.spots.naming import name_spots
from byway.core.spots.photos import Photos
from byway.core.spots.scoring import obscurity
from byway.geo.grid import cell_centers

# A small spot is described again when a photo leaves or, along with others, when its people double.
# A larger one waits for the settling.
_STEADY_PEOPLE = 20
PLACE = ("lat", "lon", "radius_m")
_DETAILS = (
    "last_active_year",
    "appeal",
    "terms",
    "term_people",
    "month_people",
    "years",
    "year_people",
    "links",
)


class CitySpots:
    """When built, it is a pure function of the city's photos and marks. `update` keeps it current."""

    def __init__(self, context: Context, photos: Photos, marks: pl.DataFrame) -> None:
        self._context, self.marks = context, marks
        self.exclusions = curation.of_kind(marks, "exclude")
        self.tree = SpotTree((context.city.lat, context.city.lon))
        self._visits, self._years = Tally(), Tally()
        # By photo: where and in which year it is counted.
        self._leaf_of, self._year_of = np.zeros((2, 0), np.int64)
        # By person: how many of their photos are counted.
        self._photos_of = np.zeros(0, np.int64)
        # By spot.
        self._described_people = np.zeros(0, np.int64)
        self._private, self._undelivered = np.zeros((2, 0), bool)
        self._fit: Fit | None = None
        self.located = curation.locate(marks, self.tree)
        self._descriptions = DESCRIPTION.to_frame().with_columns(name=pl.lit(None, pl.String), named=False)

        rows = photos.table.live_rows()
        self.tree.leave_out(picked_cells(photos, rows, context.city))
        self.update(photos, rows, marks)

    def update(self, photos: Photos, rows: Rows, marks: pl.DataFrame) -> None:
        """Recounts the distinct photo `rows`, and describes the spots that need it. Exclusions are fixed."""
        self._leaf_of = padded(self._leaf_of, len(photos.table), -1)
        self._year_of = padded(self._year_of, len(photos.table))
        self._photos_of = padded(self._photos_of, len(photos.people))
        counted = rows[self._leaf_of[rows] >= 0]
        left = self.tree.lineage(self._leaf_of[counted])
        self._count(photos, counted, -1)
        self._leaf_of[counted] = -1
        self._count(photos, self._place(photos, rows[photos.table["live"][rows]]), 1)

        size = len(self.tree.spots)
        before = self._described_people = padded(self._described_people, size)
        people, floors = self._visits.people, self._context.floors
        due = (before == 0) & (people >= floors.spot)
        due[left] |= (before[left] > 0) & (people[left] < max(_STEADY_PEOPLE, floors.spot, floors.links))
        if len(counted):
            self._unlink(photos.table["key"][counted])
        remarked, self.marks = marks is not self.marks, marks
        if not (remarked or due.any()):
            return
        due |= (before > 0) & (before < _STEADY_PEOPLE) & (people >= 2 * before)
        if marks.height or self.located.height:
            due[self._relocate_marks()] = True
        self._describe(photos, due)

    def spots(self, authority: obscurity.Floats) -> tuple[pl.DataFrame, list[float]]:
        """The spots with enough people, scored by each person's `authority`, and each level's baseline share.

        Someone whose authority is still NaN counts as a person, and as no evidence either way.
        """
        table, people = self.tree.spots, self._visits.people
        unscored = np.isnan(authority)
        locals_ = self._visits.sum(np.where(unscored, 0, authority))
        scored = people - (self._visits.sum(unscored * 1.0) if unscored @ self._photos_of else 0.0)
        totals = (np.bincount(table["level"], counts, len(LEVELS)) for counts in (locals_, scored))
        baselines = obscurity.baseline_shares(*(total.astype(np.float64) for total in totals))
        rows = self._descriptions["spot"].to_numpy()
        level, parent = table["level"][rows], table["parent"][rows]
        hidden = curation.with_thin_parents(self.tree, *self._visibility(), people, self._context.floors.spot)
        frame = pl.DataFrame(
            {
                "key": table["key"][rows],
                "level": level,
                "parent": np.where(parent >= 0, table["key"][parent], 0),
                "hidden": hidden[rows],
                "people": people[rows],
                "photos": self._visits.photos[rows],
                **obscurity.share(locals_[rows], scored[rows], baselines[level]),
            }
        )
        frame = frame.hstack(
            self._descriptions.select(subject=pl.col("named") | pl.col("kind").is_not_null())
        )
        return frame.hstack(
            self._descriptions.drop("spot", "own_name", "kind", *_DETAILS)
        ), baselines.tolist()

    def take_details(self) -> pl.DataFrame:
        """The months, years, terms, links and places of the spots described since the last call."""
        fresh = self._descriptions.filter(self._undelivered[self._descriptions["spot"].to_numpy()])
        self._undelivered[:] = False
        return fresh.select(*_DETAILS, *PLACE, key=self.tree.spots["key"][fresh["spot"].to_numpy()])

    def cells(self, start: int = 0) -> pl.DataFrame:
        """The cells from row `start` on that are in a spot, with its key at each level. Rows never change."""
        rows = start + np.flatnonzero(self.tree.cells["leaf"][start:] >= 0)
        held = self.tree.spots["key"][self.tree.lineage(self.tree.cells["leaf"][rows])]
        return pl.DataFrame({"key": self.tree.cells["key"][rows], **{f"level_{n}": held[n] for n in LEVELS}})

    def evidence(self, authority: obscurity.Floats) -> dict[str, int]:
        """What the city's lists rest on."""
        years = np.flatnonzero(self._years.people >= self._context.floors.figure)
        return obscurity.evidence(authority[self._photos_of > 0], int(self._photos_of.sum()), years)

    def _place(self, photos: Photos, rows: Rows) -> Rows:
        """Finds the finest spot of each photo, and returns those that have one."""
        cells = photos.table["cell"][rows]
        new = self.tree.cells.find(cells) < 0
        if new.any():
            unplaced = photos.frame(rows[new], "cell", "local_s", "key")
            if self.exclusions.height:
                barred = curation.excluded(self.exclusions, *cell_centers(cells[new], CELL_M))
                self.tree.leave_out(cells[new][barred])
                unplaced = unplaced.filter(~barred)
            self.tree.extend(unplaced)
        self._leaf_of[rows] = self.tree.cells["leaf"][self.tree.cells.find(cells)]
        self._year_of[rows] = photos.table["month"][rows] // 12 + 1970
        return rows[self._leaf_of[rows] >= 0]

    def _count(self, photos: Photos, rows: Rows, sign: int) -> None:
        people = photos.table["person"][rows]
        self._visits.add(self.tree.lineage(self._leaf_of[rows]).ravel(), np.tile(people, len(LEVELS)), sign)
        self._years.add(self._year_of[rows], people, sign)
        np.add.at(self._photos_of, people, sign)

    def _unlink(self, photo_keys: Keys) -> None:
        """A photo that was changed or removed stops being shown at once."""
        stale = pl.element().struct.field("key").is_in(pl.Series(photo_keys).implode())
        before = self._descriptions["links"]
        after = before.list.filter(~stale)
        self._undelivered[
            self._descriptions["spot"].filter(after.list.len() < before.list.len()).to_numpy()
        ] = True
        self._descriptions = self._descriptions.with_columns(after)

    def _relocate_marks(self) -> Rows:
        """Returns the spots in and around those that were hidden or shown."""
        before, self.located = self.located, curation.locate(self.marks, self.tree)
        changed = pl.concat([before, self.located]).unique(keep="none")
        marked = curation.of_kind(changed, "hide", "show")["spot"].to_numpy()
        held = self.tree.lineage(self._leaves())
        return held[:, np.isin(held, marked).any(axis=0)].ravel()

    def _leaves(self) -> Rows:
        return np.flatnonzero(self.tree.spots["level"] == LEAF_LEVEL)

    def _visibility(self) -> tuple[curation.Flags, curation.Flags]:
        self._private = padded(self._private, len(self.tree.spots))
        return curation.hidden_spots(self.tree, self.located, self._private)

    def _describe(self, photos: Photos, due: curation.Flags) -> None:
        enough = self._visits.people >= self._context.floors.spot
        self._private = padded(self._private, len(due)) & ~due
        self._undelivered = padded(self._undelivered, len(due)) | due
        self._described_people[due] = (self._visits.people * enough)[due]
        kept = self._descriptions.filter(~due[self._descriptions["spot"].to_numpy()]).drop("name", "named")
        described = pl.concat([kept, *self._descriptions_of(photos, due & enough)]).rechunk()
        rows = described["spot"].to_numpy()
        spots = described.with_columns(
            level=self.tree.spots["level"][rows],
            people=self._visits.people[rows],
            hidden=self._visibility()[0][rows],
        )
        names = name_spots(spots, self.marks, self.located, self._context)
        self._descriptions = described.hstack(names)

    def _descriptions_of(self, photos: Photos, due: curation.Flags) -> list[pl.DataFrame]:
        """Describes the `due` spots, and notes which are private. The first describer fits the whole city."""
        if not due.any():
            return []
        first = self._fit is None
        leaves = self._leaves()
        held = self.tree.lineage(leaves)
        wanted = np.zeros(len(due) + 1, bool)
        wanted[leaves[due[held].any(axis=0) | first]] = True
        rows = np.flatnonzero(wanted[self._leaf_of])
        leaf_of = self._leaf_of[rows]
        describer = Describer(
            self._context, photos, rows, leaf_of, self.tree.lineage(leaf_of)[DEFAULT_LEVEL], self._fit
        )
        self._fit = describer.fit

        level, position = np.nonzero(due[held])
        members = pl.DataFrame({"leaf": leaves[position], "spot": held[level, position], "level": level})
        self._private[describer.words.private_spots(members.filter(level >= DEFAULT_LEVEL)).to_numpy()] = True
        hidden = self._visibility()[0]
        members = members.with_columns(muted=hidden[leaves[position]] & ~hidden[held[level, position]])
        # A level at a time bounds the memory of a whole city; all at once is quicker for a few spots.
        return [describer.describe(part) for part in (members.partition_by("level") if first else [members])]
