"""A place's names in other languages. `names` is a JSON object from a language's code to the name."""

import json

import polars as pl

from byway.core.records.other_names import VARIANTS
from byway.core.spots.text.words import printable


def in_language(code: str) -> pl.Expr:
    """The `name` in a language such as "en" or "zh-Hant", else in a wider one, else as it is."""
    parts = code.split("-") if code else []
    codes = ("-".join(parts[:length]) for length in range(len(parts), 0, -1))
    found = (
        printable(pl.col("names").str.json_path_match(f"$['{each}']")).replace("", None)
        for each in codes
        if each not in VARIANTS
    )
    return pl.coalesce(*found, "name").alias("name")


def composed(pattern: str, first: pl.DataFrame, second: pl.DataFrame, alone: str = "{}") -> pl.DataFrame:
    """(name, names) made of two rows' own by `pattern`, or by `alone` where the second has no name."""

    def join(one: str, other: str | None) -> str:
        return pattern.format(one, other) if other else alone.format(one)

    def compose(
        name: str, names: str | None, other: str | None, others: str | None
    ) -> tuple[str, str | None]:
        own, theirs = json.loads(names or "{}"), json.loads(others or "{}")
        codes = sorted({*own, *theirs}.difference(VARIANTS))
        by_code = {code: join(own.get(code, name), theirs.get(code, other)) for code in codes}
        return join(name, other), json.dumps(by_code, ensure_ascii=False) if by_code else None

    pairs = [
        (*one, *other)
        for one, other in zip(first["name", "names"].rows(), second["name", "names"].rows(), strict=True)
    ]
    made = {pair: compose(*pair) for pair in set(pairs)}
    return pl.DataFrame([made[pair] for pair in pairs], {"name": pl.String, "names": pl.String}, orient="row")
