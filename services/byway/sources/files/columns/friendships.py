"""Finds a friendship table's two ends, and the column that says whether a listed pair are friends at all."""

from collections.abc import Mapping

import polars as pl

from byway.errors import InvalidInput
from byway.sources.files.columns import choice, names, values
from byway.sources.files.columns.choice import option
from byway.sources.files.table import FAULT, column_names

# Every pair of four people. Fewer rows show no pattern.
_FEWEST_ROWS = 6
_ENDS = names.REQUIRED["friendships"]


def choose(
    table: str, batch: pl.DataFrame, choices: Mapping[str, str], earlier: Mapping[str, str]
) -> dict[str, str]:
    """Maps fields to columns. `earlier` is the mapping of the batches before this one, if any."""
    mapping = choice.extend("friendships", table, batch, choices, earlier or _ends(table, batch, choices))
    if "is_friend" in mapping or "is_friend" in choices:
        return mapping
    spare = [column for column in column_names(batch) if column not in mapping.values()]
    for column in spare:
        if not earlier and _is_named_flag(batch[column]):
            return mapping | {"is_friend": column}
    doubtful = [column for column in spare if names.simplify(column) not in names.FRIEND_QUALIFIERS]
    if batch.height < _FEWEST_ROWS or not doubtful:
        return mapping
    people, friends = (batch[mapping[end]].n_unique() if mapping[end] in batch else 0 for end in _ENDS)
    every_pair = people >= 3 and batch.height >= 0.45 * people * (friends - 1)
    flags = [name for name in doubtful if _is_flag(batch[name]) or (every_pair and _is_choice(batch[name]))]
    if not flags:
        return mapping
    truths = is_friend(batch[flags[0]])
    # Among all pairs, friends are the few. A column that is mostly true may say the opposite.
    plain = len(flags) == 1 and not truths.has_nulls() and 0 < truths.sum() <= batch.height / 2
    if every_pair and plain and not earlier:
        return mapping | {"is_friend": flags[0]}
    raise InvalidInput(
        f"{table}: {flags[0]!r} takes two values, so some of these pairs may not be friends. If it is true "
        f"for friends, add {option('is_friend', flags[0])}; if every row is a friendship, add "
        "--column is_friend=. Otherwise, remove the rows of those who are not friends."
    )


def is_friend(cells: pl.Series) -> pl.Series:
    """A blank is a box left unticked."""
    return values.booleans(values.present(cells).fill_null("0"))


def self_pairs(cells: pl.DataFrame) -> pl.Series:
    """A table of every pair lists each person with themselves."""
    same = (cells["user_id"] == cells["friend_id"]).fill_null(False)
    return same & values.present(cells["user_id"]).is_not_null() if same.any() else same


def _ends(table: str, batch: pl.DataFrame, choices: Mapping[str, str]) -> dict[str, str]:
    """The two ends often have no names, or names of their author's own."""
    found = column_names(batch)
    bare = found == [str(number + 1) for number in range(len(found))]
    # pandas and R write a table's index first, under blank names: each row's number, or else its pair.
    paired = found[:2] == ["1", "2"] and not bare
    own = found[1:] if found[0] == "1" and not (bare or paired) and len(found) > 2 else found
    # A column named "friend" may hold true or false rather than a person.
    people = [name for name in own if name in own[:2] or not _is_flag(batch[name])]
    mapping = choice.extend("friendships", table, batch.select(people), choices, {})
    if not set(_ENDS) & set(mapping) and (len(people) == 2 or paired or (bare and 2 <= len(found) <= 4)):
        if bare:
            _refuse_other_shapes(table, batch)
        mapping |= dict(zip(_ENDS, own, strict=False))
    elif found == ["1", "2"] and mapping == {"user_id": "1"}:
        # That choice was made for a photo file without a header.
        mapping["friend_id"] = "2"
    choice.require("friendships", table, mapping, found, choices)
    return mapping


def _refuse_other_shapes(table: str, batch: pl.DataFrame) -> None:
    """Refuses rows without a header whose first two cells may not be a friendship."""
    found = column_names(batch)
    uneven = batch[FAULT].count() + batch[found[-1]].null_count()
    if uneven > max(1, 0.1 * batch.height):
        raise InvalidInput(
            f"{table} has rows of different lengths. If each is a person and all their friends, end the "
            "file's name with .adjlist; if each starts with one pair, add --column user_id=1 "
            "--column friend_id=2."
        )
    counts_up = (batch["1"].cast(pl.Int64, strict=False).diff().slice(1) == 1).fill_null(False).all()
    if counts_up and len(found) > 2 and batch.height >= _FEWEST_ROWS and batch["3"].n_unique() > 2:
        raise InvalidInput(
            f"{table} has no header, and its first column may number the rows. If so, add --column user_id=2 "
            "--column friend_id=3; if it is the person, --column user_id=1 --column friend_id=2."
        )


def _is_named_flag(cells: pl.Series) -> bool:
    return names.simplify(cells.name) in names.FRIEND_FLAGS and values.booleans(cells).count() > 0


def _is_flag(cells: pl.Series) -> bool:
    if not values.booleans(cells.drop_nulls().head(100)).count():
        return False
    truths = is_friend(cells)
    return not truths.all() and truths.count() >= 0.95 * len(cells)


def _is_choice(cells: pl.Series) -> bool:
    """True for two words, such as "friend" and "stranger", or for 1 and -1."""
    return cells.n_unique() == 2 and not cells.str.contains("^[0-9]").all()
