"""Notices two unrelated data sets that both number their people 0, 1, 2…, before they merge."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import polars as pl

from byway.core.records.fields import DAY_S
from byway.errors import InvalidInput
from byway.geo.grid import cell_keys
from byway.sources.files.staging import Reading

COMPARED_PEOPLE = 200
_SERIAL_ID = r"^[A-Za-z_-]{0,8}[0-9]{1,6}$"
_AT_ONCE_S = 3 * 3600
_FIELDS = ("user_id", "photo_id", "taken_at", "lat", "lon")
# Fewer people than this cannot show that their habits differ.
_MIN_PEOPLE_FOR_HABITS = 20


def refuse_unrelated(
    readings: Sequence[Reading], sample: pl.DataFrame, stored_photos: Callable[[list[str]], pl.DataFrame]
) -> None:
    """Compares each table's numbered people with those stored, and with those of the tables before it."""
    if sample.is_empty():
        return
    people = sample["user_id"].unique()
    serial = people.filter(people.str.contains(_SERIAL_ID))
    if len(serial) < 0.9 * len(people):
        return
    # The lowest numbers are the likeliest to be on both sides.
    lowest = sorted(serial, key=lambda user_id: (len(user_id), user_id))[:COMPARED_PEOPLE]
    known = _photos_of(lowest, [stored_photos(lowest)])
    if known.is_empty() and len(readings) == 1:
        return
    for reading in readings:
        new = _photos_of(lowest, reading.records())
        if sign := unrelated(new, known):
            raise InvalidInput(
                f"{reading.converter.table.name} numbers its people ({', '.join(lowest[:3])}, …) like the "
                f"photos before it, but they look like other people: {sign}. To keep them apart, import it "
                "with --source NAME and without those photos. If they are the same, add --source default."
            )
        known = pl.concat([known, new])


def unrelated(new: pl.DataFrame, known: pl.DataFrame) -> str | None:
    """What shows that the ids that two sets of photos share name different people, if anything does."""
    new = new.join(known, on="user_id", how="semi")
    known = known.join(new, on="user_id", how="semi")
    people = new["user_id"].n_unique()
    if people < 3:
        return None
    same_moment = new.join(known, on=("user_id", "taken_at"), how="semi")["user_id"].n_unique()
    if same_moment >= 0.3 * people or _same_habits(new, known):
        return None
    if _people_sharing(_places(new, 50_000), _places(known, 50_000)) < 0.5 * people:
        return None if _never_at_once(new, known) else "most were never near where their namesakes were"
    if new.join(known, on=("user_id", "photo_id"), how="semi").height >= 0.3 * min(new.height, known.height):
        return "the same photo ids name other photos"
    if people >= _MIN_PEOPLE_FOR_HABITS and _same_period(new, known):
        return "over the same period they share no more days or places with their namesakes than with anyone"
    return None


def _photos_of(people: list[str], batches: Iterable[pl.DataFrame]) -> pl.DataFrame:
    wanted = pl.col("user_id").is_in(people) & ~pl.col("deleted").fill_null(False)
    return pl.concat(batch.filter(wanted).select(_FIELDS) for batch in batches)


def _places(photos: pl.DataFrame, cell_m: float) -> pl.DataFrame:
    cells = cell_keys(photos["lat"].to_numpy(), photos["lon"].to_numpy(), cell_m)
    return photos.select("user_id", mark=pl.Series(cells)).unique()


def _periods(photos: pl.DataFrame, length_s: int) -> pl.DataFrame:
    return photos.select("user_id", mark=pl.col("taken_at") // length_s).unique()


def _people_sharing(first: pl.DataFrame, second: pl.DataFrame) -> int:
    return first.join(second, on=("user_id", "mark"), how="semi")["user_id"].n_unique()


def _same_habits(new: pl.DataFrame, known: pl.DataFrame) -> bool:
    """True if people share days or places with their namesakes clearly more often than with strangers."""
    people = new["user_id"].unique().sort().to_list()
    marks = [(_periods(new, length_s), _periods(known, length_s)) for length_s in (DAY_S, 7 * DAY_S)]
    marks += [(_places(new, cell_m), _places(known, cell_m)) for cell_m in (100, 50_000)]
    for ours, theirs in marks:
        strangers = (
            dict(zip(people, people[shift:] + people[:shift], strict=True)) for shift in (1, 2, 5, 11)
        )
        by_chance = np.mean(
            [
                _people_sharing(ours.with_columns(pl.col("user_id").replace(swap)), theirs)
                for swap in strangers
            ]
        )
        spread = np.sqrt(max(1, by_chance * (1 - by_chance / len(people))))
        if _people_sharing(ours, theirs) > by_chance + 4 * spread:
            return True
    return False


def _never_at_once(new: pl.DataFrame, known: pl.DataFrame) -> bool:
    """True if people are out at the same time as strangers in the other place, but not as their namesakes.

    That marks two cities cut from one data set, since nobody is in both at once.
    """
    together = _periods(new, _AT_ONCE_S).join(_periods(known, _AT_ONCE_S), on="mark")
    people = pl.Enum(new["user_id"].unique().sort())
    ours, theirs = (
        together[side].cast(people).to_physical().cast(int) for side in ("user_id", "user_id_right")
    )
    # Offset 0 pairs each person with their namesake, and each other offset with a stranger.
    size = len(people.categories)
    own, *strangers = np.bincount((ours - theirs) % size, minlength=size)
    return bool(own < 0.5 * np.quantile(strangers, 0.05) - 1)


def _same_period(new: pl.DataFrame, known: pl.DataFrame) -> bool:
    (new_from, new_to), (known_from, known_to) = (
        np.quantile(photos["taken_at"].to_numpy(), [0.25, 0.75]) for photos in (new, known)
    )
    return bool(new_from < known_to and known_from < new_to)
