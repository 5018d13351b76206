"""The caller's own scores of who is local, in place of Byway's."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import polars as pl

from byway.analysis.inputs import Input, Inputs
from byway.core.batch import Batch
from byway.core.spots.scoring.obscurity import as_membership
from byway.errors import InvalidInput, NotReady
from byway.sources.files.columns import names, values
from byway.sources.files.table import Table, column_names
from byway.sources.frames.columns import from_values, is_frame, is_instance
from byway.sources.truth import batches_of

_SCORE_NAMES = ("authority", "score")
_SHOWN = 3


class OwnAuthority:
    """`scores` has each scored photographer's `key` and `authority`, from 0 to 1."""

    def __init__(self, given: Input, inputs: Inputs) -> None:
        scores = _read(given).drop_nulls("authority").unique(maintain_order=True)
        people = pl.concat(
            photos.select("user_id", key="person", source=pl.lit(source)).unique()
            for source, photos in inputs.records("photos")
        )
        unnamed = scores.filter(pl.col("source").is_null()).drop("source").join(people, on="user_id")
        if (shared := unnamed.filter(pl.col("user_id").is_duplicated() & pl.col("key").is_unique())).height:
            raise InvalidInput(
                f"The id {shared['user_id'][0]!r} in `authority` occurs in several sources. "
                "Add a `source` column."
            )
        matched = pl.concat([unnamed, scores.join(people, on=("source", "user_id"))], how="diagonal")
        if matched.is_empty():
            raise InvalidInput(
                f"No id in `authority` has a score and took any of the photos. Its ids are such as "
                f"{_some(scores)}, and the photos' such as {_some(people)}. Check that the ids agree."
            )
        if (torn := matched.filter(pl.col("key").is_duplicated())).height:
            raise InvalidInput(f"`authority` gives {_some(torn)} several scores. Keep one for each person.")
        self._strangers = scores.filter(~pl.col("user_id").is_in(matched["user_id"].implode()))
        self._unscored = people.height - matched.height
        self._ranked = not scores["authority"].is_between(0, 1).all()
        own = matched["authority"].to_numpy()
        self.scores = matched.select("key", authority=as_membership(own) if self._ranked else own)

    def of(self, keys: pl.Series) -> pl.Series:
        """These people's scores, or null."""
        return keys.to_frame("key").join(self.scores, on="key", how="left", maintain_order="left")[
            "authority"
        ]

    def describe(self) -> Iterator[str]:
        yield f"Authority: your own scores, for {self.scores.height:,} people"
        if self._ranked:
            yield "  Some are outside 0 to 1, so all are replaced by their ranks, from 0 to 1."
        if self._unscored:
            yield f"  {self._unscored:,} people have none, and count as neither locals nor visitors."
        if self._strangers.height:
            yield f"  {self._strangers.height:,} ids match no photographer, such as {_some(self._strangers)}."


class OwnAuthorityBatch(Batch):
    """The same records as `batch`, with spots that are scored by `own`."""

    def __init__(self, batch: Batch, inputs: Inputs, own: OwnAuthority) -> None:
        super().__init__(inputs.records, batch.cities.values(), batch.floors, batch.vocabulary)
        self._batch, self._own = batch, own

    def read_ahead(self, city: str) -> None:
        self._batch.read_ahead(city)

    def table(self, city: str, name: str, published: str | None = None) -> pl.DataFrame | None:
        if name != "scores":
            return super().table(city, name, published)
        if (scores := self._batch.table(city, name)) is None:
            return None
        own = self.once((city, "own"), lambda: self._own.of(scores["key"]))
        if not own.count():
            raise NotReady(f"`authority` scores nobody in {self.cities[city].name}. Add some of its people.")
        return scores.with_columns(own.fill_null(np.nan))


def _read(given: Input) -> pl.DataFrame:
    """`source`, which may be null, `user_id` and `authority`."""
    if is_instance(given, "pandas", "Series"):
        index = [name or "user_id" for name in given.index.names] if given.index.nlevels > 1 else "user_id"
        given = given.rename_axis(index).to_frame("authority")
    elif isinstance(given, Mapping):
        if given and all(map(_holds_scores, given.values())):
            return pl.concat(
                _read(each).with_columns(source=pl.lit(str(name))) for name, each in given.items()
            )
        given = pl.DataFrame(
            [*from_values("user_id", [*given]), *from_values("authority", [*given.values()])]
        )
    parts = [_scores(table, batch) for table, batch in batches_of("users", "authority", given)]
    if not sum(map(len, parts)):
        raise InvalidInput("`authority` is empty. Give each person's id and score, or leave it out.")
    return pl.concat(parts)


def _holds_scores(value: object) -> bool:
    """Whether a value of a dict is one source's scores, rather than one person's."""
    if isinstance(value, str):
        return Path(value).suffix[1:].isalpha() or Path(value).is_file()
    return isinstance(value, Mapping | Path) or is_frame(value) or is_instance(value, "pandas", "Series")


def _scores(table: Table, batch: pl.DataFrame) -> pl.DataFrame:
    columns = {names.simplify(name): name for name in column_names(batch)}
    ranks = {name: names.rank("users", "user_id", name) for name in columns.values()}
    person = min(((rank, name) for name, rank in ranks.items() if rank is not None), default=(0, ""))[1]
    spare = [name for simple, name in columns.items() if name != person and simple != "source"]
    named = [columns[name] for name in _SCORE_NAMES if name in columns]
    if not person or not (named or len(spare) == 1):
        raise InvalidInput(
            f"{table.name} has the columns {', '.join(columns.values())[:300]}. "
            "Give it user_id and authority."
        )
    cells = values.present(batch[(named or spare)[0]])
    numbers = values.decimals(cells).fill_null(values.booleans(cells).cast(pl.Float64))
    if (bad := cells.filter(~numbers.is_finite().fill_null(False)).drop_nulls()).len():
        raise InvalidInput(f"{table.name} has the score {bad[0][:40]!r}. Give finite numbers.")
    source = batch[columns["source"]] if "source" in columns else cells.clear(len(cells))
    return pl.DataFrame({"source": source, "user_id": values.ids(batch[person]), "authority": numbers})


def _some(people: pl.DataFrame) -> str:
    return ", ".join(map(repr, people["user_id"].unique().sort().head(_SHOWN))) or "none"
